"""The screen, the size rule and the predictor, for each outcome."""

from collections.abc import Callable

from widefold import Data, Suggestion
from widefold_plugins.recipes.step import step

SIZES = (2, 5, 10, 20, 50, 100, 200)
UNTUNED_SIZE = 50


def _for_classes(data: Data, can_tune: bool) -> list[Suggestion]:
    sizes = [*(size for size in SIZES if size < len(data.features)), "all"]
    if len(sizes) > 1 and can_tune:
        why = 'The inner folds choose how many to keep. Remove "all" to insist on a short signature.'
        size = step("size.top", why, tune={"k": sizes})
    else:
        size = step("size.top", "A fixed size: the data is too small to tune it.", k=UNTUNED_SIZE)
    return [
        step("normalize.winsorize", "Pulls in wild values, so that no single one decides."),
        step("normalize.standardize", "Gives every feature the same say in the classifier."),
        step("screen.whitened", "Ranks the features by their class difference, less the noise they share."),
        size,
        step("classify.lda", "A linear classifier that allows for correlation and unequal classes."),
    ]


def _for_numbers(data: Data, can_tune: bool) -> list[Suggestion]:
    return [*_for_classes(data, can_tune)[:-1], step("regress.ridge", "x")]


def _for_survival(data: Data, can_tune: bool) -> list[Suggestion]:
    steps = _for_classes(data, can_tune)
    return [
        *steps[:2],
        step("screen.cox", "x"),
        steps[3],
        step("regress.ridge", "x", one_step=True, calibrate=True),
    ]


SIGNATURES: dict[str, Callable[[Data, bool], list[Suggestion]]] = {
    "classes": _for_classes,
    "numeric": _for_numbers,
    "survival": _for_survival,
}
