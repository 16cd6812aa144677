"""The screen, the sizes and the predictor, for each outcome."""

from dataclasses import dataclass

from widefold import Data, Suggestion
from widefold_plugins.recipes.step import step

UNTUNED_SIZE = 50


@dataclass(frozen=True)
class Recipe:
    deviations: float
    sizes: tuple[int, ...]
    predictor: Suggestion


RECIPES = {
    "classes": Recipe(
        2.5,
        (2, 5, 10, 20, 50, 100, 200),
        step("classify.lda", "A linear classifier that allows for correlation and unequal classes.", ridge=3),
    ),
    "numeric": Recipe(
        4,
        (2, 5, 10, 20, 50, 100, 200),
        step("regress.ridge", "A linear rule with shrunken weights.", relative_penalty=0.2, calibrate=True),
    ),
    # Censored times say so little that very short lists are seldom the right ones.
    "survival": Recipe(
        3,
        (20, 100, 200),
        step(
            "regress.ridge",
            "A Cox model with shrunken weights.",
            relative_penalty=3,
            one_step=True,
            calibrate=True,
        ),
    ),
}


def signature(data: Data, can_tune: bool, most: int | None) -> list[Suggestion]:
    recipe, features = RECIPES[data.response.outcome.type], len(data.features)
    sizes = {
        *recipe.sizes,
        *((2, 5, 10) if features < 100 else ()),
        *((most, (most + 1) // 2) if most else ()),
    }
    tuned = [*sorted(size for size in sizes if size < features), "all"]
    validate = []
    if len(tuned) > 1 and can_tune:
        size = step("size.top", "A model is fitted for each of these numbers of features.", tune={"k": tuned})
        why = "The inner folds weigh those models. More than 200 features are used only for a clear gain."
        validate.append(Suggestion(why, {"choose": "average"}, section="validate"))
        if most:
            why = "Longer signatures are only scored, to show what this limit costs."
            validate.append(Suggestion(why, {"max_features": most}, section="validate"))
    else:
        size = step("size.top", "A fixed size: the data is too small to tune it.", k=most or UNTUNED_SIZE)
    return [
        step(
            "normalize.winsorize",
            "Pulls in wild values, so that no single one decides.",
            deviations=recipe.deviations,
        ),
        step("normalize.standardize", "Gives every feature the same say."),
        step(
            "screen.whitened",
            "Ranks the features by how they follow the response, less the noise they share.",
        ),
        size,
        recipe.predictor,
        *validate,
    ]
