"""The outcomes that a workflow can name. A new one is a module beside this, and an entry here."""

from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny

from widefold.outcomes.classes import Classes
from widefold.outcomes.numeric import Numeric
from widefold.outcomes.outcome import Outcome
from widefold.outcomes.survival import Survival
from widefold.words import joined

OUTCOMES: dict[str, type[Outcome]] = {"survival": Survival, "numeric": Numeric, "classes": Classes}
"""In the order in which `init` tries them."""


def _known(name: str) -> str:
    if name not in OUTCOMES:
        raise ValueError(f"it should be {joined(map(repr, sorted(OUTCOMES)), 'or')}")
    return name


def _restored(stored: Any) -> Any:
    return OUTCOMES[_known(stored.get("type", ""))](**stored) if isinstance(stored, dict) else stored


ResponseType: TypeAlias = Annotated[str, AfterValidator(_known)]
StoredOutcome: TypeAlias = Annotated[SerializeAsAny[Outcome], BeforeValidator(_restored)]
"""For a field that is written to JSON and read back."""
