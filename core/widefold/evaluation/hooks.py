"""The hook of plugins that show or log an evaluation."""

from widefold.evaluation.evaluation import Evaluation
from widefold.plugins.markers import specification


@specification
def widefold_evaluation_finished(evaluation: Evaluation) -> None:
    """A model has been scored on a cohort, and the folder, if there is one, is written."""
