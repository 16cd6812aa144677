"""The tests of each feature, and of gene sets."""

from widefold import Study, Suggestion, Wishes
from widefold_plugins.recipes.step import step

# Genotypes' variances are set by their frequencies, so there is nothing to borrow.
TESTS = {"counts": "test.counts", "genotypes": "test.f"}
OF_OUTCOME = {"survival": "test.cox"}
MOST_CLASSES_PAIRED, MOST_CLASSES_CONTRASTED = 5, 12


def per_feature_test(study: Study, optional: bool) -> Suggestion:
    scale = study.data.assay.name if study.data.assay else "log"
    use = OF_OUTCOME.get(study.data.response.outcome.type) or TESTS.get(scale, "test.moderated")
    values = "counts themselves" if use == "test.counts" else "normalized values"
    why = f"Tests each feature, on the {values}, with any batch, group and covariates in the model."
    settings: dict[str, object] = {"use": use}
    if scale == "log-counts" and use == "test.moderated":
        settings["trend"] = True
    if 2 < (classes := len(study.data.classes)) <= MOST_CLASSES_CONTRASTED:
        settings["contrasts"] = "all pairs" if classes <= MOST_CLASSES_PAIRED else "against the first"
    return Suggestion(why, settings, optional)


def gene_set_tests(wishes: Wishes) -> list[Suggestion]:
    why = "Tests each gene set, on the normalized values, and finds those that the top features fall in."
    top = {"top": wishes.max_features} if wishes.max_features else {}
    return [step("test.gene_sets", why, gmt=wishes.gene_sets, **top)] if wishes.gene_sets else []
