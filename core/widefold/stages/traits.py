"""What a method declares about itself. The engine, `init` and the report read these, and never its name."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from widefold.stages.stage import Stage


class Traits(BaseModel):
    """A trait that depends on the parameters may be a property."""

    model_config = ConfigDict(defer_build=True)

    name: ClassVar[str]
    """As in a workflow: the stage, a dot, and the method's own name."""
    stage: ClassVar[Stage]
    title: ClassVar[str] = ""
    """What a paper would call it, as in "quantile normalization"."""
    citation: ClassVar[str] = ""
    version: ClassVar[int] = 1
    """Raise it when results or the meaning of the state change, and see `Method.upgraded`."""
    retired: ClassVar[Mapping[str, str]] = {}
    """Parameters that it once had, each with what to do instead. Stored workflows may still set them."""

    responses: ClassVar[tuple[str, ...]] = ()
    """The response types that it can use; empty if it needs no response."""
    accepts_missing: ClassVar[bool] = False
    """Whether the matrix may hold NaN."""
    reads_batch: ClassVar[bool] = False
    """Whether a transform is shown each sample's batch."""
    reads_adjusted: ClassVar[bool] = False
    """Whether a test or clustering takes the matrix after batch adjustment. Per-feature models must
    not: they take it from before, and put the batch in the model."""

    fills_gaps: ClassVar[bool] = False
    """Whether a transform puts values of its own in the place of missing ones."""
    takes_scales: ClassVar[tuple[str, ...]] = ()
    """The scales that it can use, by the names of the assays; empty if any. A test or clustering that
    takes "counts" alone is given them as they were read, of the features that the filters keep."""
    gives_scale: ClassVar[str | None] = None
    """The scale that a transform puts the values on, such as "log"; None if it keeps theirs."""
    skipped_by_tests: ClassVar[bool] = False
    """Whether a transform changes the variances, units or observations that per-feature tests rely on."""
    per_feature: ClassVar[bool] = False
    """Whether each feature that a transform gives depends on the input feature of the same name alone."""
    separable: ClassVar[bool] = False
    """Whether a transform or screen treats each feature by itself, in fitting too, and keeps them
    all. A wide matrix can then go through it in blocks, which takes far less memory."""
    controls_errors: ClassVar[bool] = False
    """Whether a size rule bounds its false selections, so that keeping a feature is evidence for it."""
