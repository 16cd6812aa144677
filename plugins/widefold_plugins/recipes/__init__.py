"""The steps that `widefold init` writes."""

from typing import TYPE_CHECKING

from widefold import hook

if TYPE_CHECKING:
    from widefold import Study, Suggestion, Wishes


@hook(trylast=True)
def widefold_recipe(
    study: "Study", can_tune: bool, wishes: "Wishes", too_few: str | None
) -> "list[Suggestion]":
    # Every command loads this module, and only one needs a recipe.
    from widefold import Suggestion
    from widefold_plugins.recipes.preparation import preparation
    from widefold_plugins.recipes.signature import signature
    from widefold_plugins.recipes.testing import gene_set_tests, per_feature_test

    left_out = Suggestion(f"No predictive model is fitted, since none could be validated: {too_few}")
    return [
        *preparation(study),
        *([left_out] if too_few else signature(study.data, can_tune, wishes.max_features)),
        per_feature_test(study, optional=not too_few),
        *gene_set_tests(wishes),
    ]
