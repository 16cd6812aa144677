"""The test of each feature."""

from widefold import Study, Suggestion

# Genotypes' variances are set by their frequencies, so there is nothing to borrow.
TESTS = {"counts": "test.counts", "genotypes": "test.f"}
MOST_CLASSES_PAIRED = 5


def per_feature_test(study: Study) -> Suggestion:
    scale = study.data.assay.name if study.data.assay else "log"
    values = "counts themselves" if scale == "counts" else "normalized values"
    why = f"Tests each feature, on the {values}, with any batch, group and covariates in the model."
    settings: dict[str, object] = {"use": TESTS.get(scale, "test.moderated")}
    if scale == "log-counts":
        settings["trend"] = True
    if 2 < len(study.data.classes) <= MOST_CLASSES_PAIRED:
        settings["contrasts"] = "all pairs"
    return Suggestion(why, settings, optional=True)
