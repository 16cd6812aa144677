"""The conformance suite: what the engine takes for granted about a method, as checks that anyone can run.

@pytest.mark.parametrize("check", widefold.testing.checks(MyScreen()), ids=str)
def test_conformance(check):
    check()
"""

from widefold.testing.example import example_data
from widefold.testing.suite import Check, check_method, checks

__all__ = ["Check", "check_method", "checks", "example_data"]
