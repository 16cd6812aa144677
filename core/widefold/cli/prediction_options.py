"""The options that predict and evaluate share. The model checks them."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelPath = Annotated[Path, Argument(help="A run's model.widefold, or its folder.")]
MatrixPath = Annotated[Path, Argument(help="The new samples, in the units of the training matrix.")]
Unseen = Annotated[str | None, Option(help="refuse, adjust or leave a batch that training lacked.")]
AnyScale = Annotated[bool, Option("--any-scale", help="Answer however unlike training the values are.")]
Align = Annotated[str | None, Option(help="cohort: give each feature its mean and spread in training.")]
Prevalence = Annotated[str | None, Option(help="Of the positive class, or as a=0.2,b=0.3,c=0.5.")]
Match = Annotated[str | None, Option(help="Match features by this annotation, such as the gene symbol.")]
Annotations = Annotated[Path | None, Option(help="A table with that annotation for the new features.")]
