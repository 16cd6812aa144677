from typing import Any

from pydantic import Field

from widefold_plugins.solvers.counts.evidence import CountEvidence, CountTest
from widefold_plugins.solvers.counts.libraries import Libraries
from widefold_plugins.solvers.counts.models import CountModel
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.strata import Stratum
from widefold_plugins.test.contrasted import ContrastedTest
from widefold_plugins.test.per_feature import Models, prior_summary


class CountsTest(ContrastedTest[CountEvidence]):
    """The negative binomial quasi-likelihood test, as in edgeR: the usual choice for counts.

    It reads the counts from before normalize.cpm, whole or estimated, and finds its own library sizes,
    so that a difference in depth does not pass for a change. With `group` set, the cells or replicates
    of a group in one condition are summed, which gives pseudobulk. Effects are log2 fold changes.
    """

    name = "test.counts"
    title = "the negative binomial quasi-likelihood test"
    citation = "Lund and others (2012), Statistical Applications in Genetics and Molecular Biology 11:8"
    version = 1
    takes_scales = ("counts",)
    sums_replicates = True
    has_rough_null = True
    effect_title = "log2 fold change"

    min_count: float | None = Field(None, ge=0)
    """A feature must reach this count, at the median depth, in about as many units as the smallest
    condition has. By default 10, or the median of the counts above zero if that is less."""

    def model_summary(self, evidence: CountEvidence) -> dict[str, Any]:
        return prior_summary(evidence.priors)

    def models(self, experiment: Experiment) -> Models[CountEvidence]:
        libraries = Libraries.of(experiment, self.min_count)
        abundance = libraries.mean_log_cpm()
        # A contrast only recombines a model's columns, so one fit serves within groups, and one between.
        fitted: dict[bool, CountModel] = {}

        def tested(stratum: Stratum) -> CountTest:
            if (between := stratum.averaged is not None) not in fitted:
                fitted[between] = CountModel.of(libraries, stratum, abundance)
            return CountTest(fitted[between], stratum, experiment.data.seed)

        return Models(
            libraries.features,
            abundance,
            libraries.log_cpm,
            lambda strata: CountEvidence([*map(tested, strata)]),
        )
