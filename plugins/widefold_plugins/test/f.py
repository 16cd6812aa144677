from widefold_plugins.solvers.linear.evidence import Evidence
from widefold_plugins.test.contrasted import ContrastedTest
from widefold_plugins.test.linear import LinearTest


class FTest(LinearTest, ContrastedTest[Evidence]):
    """The classical F test of each feature, with false discovery rates.

    For one coefficient it is the t test, paired if the samples come in groups. Each feature's noise
    is estimated from that feature alone, which suits features on unlike scales. With few replicates
    test.moderated finds more.
    """

    name = "test.f"
    title = "the F test"
    citation = "Benjamini and Hochberg (1995), Journal of the Royal Statistical Society B 57:289"
