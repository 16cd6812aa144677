"""The steps that `widefold init` writes."""

from typing import TYPE_CHECKING

from widefold import hook

if TYPE_CHECKING:
    from widefold import Study, Suggestion


@hook(trylast=True)
def widefold_recipe(study: "Study", can_tune: bool) -> "list[Suggestion]":
    # Every command loads this module, and only one needs a recipe.
    from widefold_plugins.recipes.preparation import preparation
    from widefold_plugins.recipes.signature import SIGNATURES
    from widefold_plugins.recipes.testing import per_feature_test

    signature = SIGNATURES[study.data.response.outcome.type](study.data, can_tune)
    return [*preparation(study), *signature, per_feature_test(study)]
