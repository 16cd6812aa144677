from widefold_plugins.solvers.linear.evidence import Evidence
from widefold_plugins.test.contrasted import ContrastedTest
from widefold_plugins.test.linear import TrendedTest


class Moderated(TrendedTest, ContrastedTest[Evidence]):
    """limma's moderated F test: the usual choice for differential expression.

    It shrinks each feature's variance towards those of the others, which gains most when replicates
    are few. It needs a log scale that the features share: for counts, test.counts is safer.
    For one coefficient the statistic is the square of the moderated t.
    """

    name = "test.moderated"
    title = "the empirical Bayes moderated test"
    citation = "Smyth (2004), Statistical Applications in Genetics and Molecular Biology 3:3"
