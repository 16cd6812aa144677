"""The test of each feature."""

from widefold import Study, Suggestion


def per_feature_test(study: Study) -> Suggestion:
    why = "Tests each feature, on the normalized values, with any batch and group in the model."
    # Genotypes' variances are set by their frequencies, so there is nothing to borrow.
    genotypes = study.data.assay and study.data.assay.name == "genotypes"
    return Suggestion(why, {"use": "test.f" if genotypes else "test.moderated"}, optional=True)
