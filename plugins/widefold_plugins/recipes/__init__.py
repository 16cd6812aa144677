"""The steps that `widefold init` writes."""

from typing import TYPE_CHECKING

from widefold import hook

if TYPE_CHECKING:
    from widefold import Study, Suggestion, Wishes


@hook(trylast=True)
def widefold_recipe(study: "Study", can_tune: bool, wishes: "Wishes") -> "list[Suggestion]":
    # Every command loads this module, and only one needs a recipe.
    from widefold_plugins.recipes.preparation import preparation
    from widefold_plugins.recipes.signature import signature
    from widefold_plugins.recipes.testing import per_feature_test

    return [
        *preparation(study),
        *signature(study.data, can_tune, wishes.max_features),
        per_feature_test(study),
    ]
