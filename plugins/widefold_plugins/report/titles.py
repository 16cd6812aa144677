"""What a paper would call each built-in method."""

TITLES = {
    "normalize.log": "log transformation",
    "normalize.quantile": "quantile normalization",
    "normalize.standardize": "standardization of each feature",
    "normalize.winsorize": "winsorizing",
    "normalize.cpm": "conversion to log counts per million",
    "normalize.filter": "filtering of uninformative features",
    "normalize.impute": "imputation of missing values",
    "batch.mean": "mean centring",
    "batch.dwd": "distance-weighted discrimination",
    "batch.combat": "ComBat",
    "pca.classical": "classical PCA",
    "pca.spherical": "spherical PCA",
    "pca.ranks": "PCA of spatial ranks",
    "pca.pursuit": "projection-pursuit PCA",
    "pca.robpca": "ROBPCA",
    "pca.l1": "L1 PCA",
    "pca.vl1": "visual L1 PCA",
    "screen.f": "the F statistic",
    "screen.whitened": "the F statistic after damping shared variation",
    "screen.wls": "the weighted leverage score",
    "screen.mv": "the mean-variance index",
    "screen.emv": "the extended mean-variance index",
    "screen.sis": "sure independence screening",
    "screen.sirs": "sure independent ranking and screening",
    "screen.psis": "pairwise sure independence screening",
    "screen.kolmogorov": "the Kolmogorov filter",
    "screen.dc": "distance correlation",
    "size.top": "keeping the top k features",
    "size.hard": "the n / log n rule",
    "size.bic": "a BIC-type criterion",
    "size.permutation": "a permutation threshold",
    "classify.dwd": "distance-weighted discrimination",
    "classify.mean_difference": "the mean-difference rule",
    "classify.lda": "ridge-regularized linear discriminant analysis",
    "classify.fivm": "the feature import vector machine",
    "classify.klr": "kernel logistic regression",
    "classify.ivm": "the import vector machine",
    "classify.svm": "a support vector machine",
    "classify.lasso": "penalized logistic regression",
    "classify.sda": "sparse discriminant analysis",
    "classify.shrunken": "nearest shrunken centroids",
    "test.diproperm": "the direction-projection-permutation test",
    "test.f": "the F test",
    "test.moderated": "the empirical Bayes moderated test",
    "test.stepwise": "the stepwise selection test",
    "test.rate_distortion": "the rate-distortion test",
    "cluster.rate_distortion": "rate-distortion clustering",
}


def title_of(name: str) -> str:
    """Another plugin's method goes by its name."""
    return TITLES.get(name, f"the method {name}")


def heading_of(name: str) -> str:
    title = title_of(name).removeprefix("the ")
    return title[0].upper() + title[1:]
