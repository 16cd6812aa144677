"""What a model remembers of its run, to be evaluated on another cohort."""

from widefold.outcomes.measure import Performance
from widefold.outcomes.response import ResponseSettings


class Training(Performance):
    """The measures are the cross-validated ones."""

    name: str = "model"
    response: str | None = None
    group: str | None = None
    settings: ResponseSettings = ResponseSettings.model_construct()
