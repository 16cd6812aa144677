"""Tells the assay from the bulk of the values. The thresholds are home-made; docs/assays.md lists them."""

import numpy as np

from widefold.data.assay import ASSAYS, LOG_SCALES, Assay, AssayName
from widefold.data.bulk import LARGEST_LOG, Bulk
from widefold.numerics.arrays import Matrix

NO_CALL = (-1.0, -9.0, 9.0, -99.0, 99.0, -999.0, 999.0)
# With its lowest values above this, a matrix cannot have come to its zeros by counting.
FAR_FROM_ZERO = 100
LOG_FAR_FROM_ZERO = 3
NARROW = 10
SPARSE = 0.75
FEATURES_OF_A_GENOME = 2_000


def assay_of(x: Matrix, declared: AssayName | None = None, hint: str | None = None) -> Assay:
    """`x` has samples in rows. `hint` is what its format usually holds, which may have been logged since."""
    bulk = Bulk(x)
    assay = Assay(name=declared) if declared else _recognised(bulk)
    if not declared and hint in ASSAYS and (hint in LOG_SCALES) == (assay.name in LOG_SCALES):
        assay = Assay(name=hint, evidence="the file's format holds them")
    narrow = not declared and not bulk.zeros and not bulk.negatives and bulk.top < NARROW * bulk.low
    return assay.model_copy(update={"missing": _missing_codes(assay.name, bulk), "narrow": narrow})


def _missing_codes(name: AssayName, bulk: Bulk) -> tuple[float, ...]:
    if name == "genotypes":
        # Without a 2, the genotypes are coded -1, 0 and 1.
        centred = bulk.share(bulk.values == -1) > 0.02 and not bulk.share(bulk.values.round() == 2)
        return NO_CALL[1:] if centred else NO_CALL
    # Where the background was subtracted, zero is a value like its neighbours.
    undetected = name == "intensities" and bulk.negatives < 0.01
    return (0.0,) if undetected or (name == "log" and _zeros_stand_apart(bulk)) else ()


def _zeros_stand_apart(bulk: Bulk) -> bool:
    return 0 < bulk.zeros < SPARSE and not bulk.negatives and bulk.low > LOG_FAR_FROM_ZERO


def _found(name: AssayName, evidence: str, rival: AssayName | None = None) -> Assay:
    return Assay(name=name, evidence=evidence, rival=rival)


def _recognised(bulk: Bulk) -> Assay:
    if not bulk.median:
        return _found("log", "hardly any is positive")
    if _are_genotypes(bulk):
        return _found("genotypes", "nearly all are 0, 1 or 2")
    if bulk.negatives >= 0.01:
        return _signed(bulk)
    if bulk.is_whole:
        return _whole(bulk)
    if bulk.base_of_logs():
        return _found("log-counts", "undoing a logarithm gives counts")
    return _bounded(bulk) or (_raw(bulk) if _is_raw(bulk) else _logs(bulk))


def _are_genotypes(bulk: Bulk) -> bool:
    """Imputed dosages too, which gather at the whole numbers."""
    calls = bulk.values[~np.isin(bulk.values, NO_CALL)]
    if not calls.size or bulk.share((calls < 0) | (calls > 2)):
        return False
    carried = calls[calls > 0.1]
    return bulk.is_whole or (bulk.top > 1.5 and bulk.share(np.abs(carried - carried.round()) < 0.1) > 0.6)


def _signed(bulk: Bulk) -> Assay:
    if bulk.top > LARGEST_LOG and bulk.top > -3 * np.quantile(bulk.values, 0.01):
        return _found(
            "intensities", "they run far above zero and a little below, as when a background is subtracted"
        )
    tied = bulk.share(bulk.floored.ravel()) > 0.05 + 1 / bulk.x.shape[1]
    if tied and 5e5 < bulk.unlogged_total(base=2, offset=0) < 2e6:
        return _found("log-counts", "they are logs of parts per million, many at their sample's lowest")
    return _found("log", "they lie on both sides of zero")


def _whole(bulk: Bulk) -> Assay:
    if bulk.low < FAR_FROM_ZERO:
        return _found("counts", "they are whole numbers")
    evidence = f"they are whole numbers, but hardly any is between 0 and {bulk.low:,.0f}"
    if bulk.low < 10 * FAR_FROM_ZERO:
        return _found("counts", evidence, rival="intensities")
    return _found("intensities", evidence)


def _bounded(bulk: Bulk) -> Assay | None:
    skewed = bulk.top > 5 * bulk.median
    for whole in (1, 100):
        if bulk.sums_to(whole, least=0.7 if skewed else 0.99):
            return _found("proportions", f"each sample's values sum to {whole}, or nearly")
        if bulk.top <= whole and bulk.quantile(0.99) > whole / 2:
            tenths = np.histogram(bulk.values, 10, (0, whole))[0] / len(bulk.values)
            if tenths.min() > 0.07 and tenths.max() < 0.13:
                return _found("log", f"they are spread evenly from 0 to {whole}, as ranks are")
            if whole == 1 or min(tenths[:2].sum(), tenths[-2:].sum()) > tenths[4:6].sum():
                return _found("beta", f"they lie between 0 and {whole}")
    return None


def _is_raw(bulk: Bulk) -> bool:
    """Large values that span a wide range, or small ones with a long tail."""
    return bulk.top > (2 * bulk.low if bulk.top > LARGEST_LOG else 4 * bulk.quantile(0.9))


def _raw(bulk: Bulk) -> Assay:
    if bulk.is_counted:
        return _found("counts", "many of the small ones are whole, as in estimated counts")
    if bulk.sums_to(1e6, least=0.97):
        return _found("tpm", "each sample's values sum to a million")
    if not bulk.zeros or bulk.low > FAR_FROM_ZERO:
        return _found("intensities", "they have a long tail, and do not fade to zero")
    genome = bulk.whole_samples.shape[1] >= FEATURES_OF_A_GENOME
    if (genome and bulk.faintest < 5) or bulk.zeros > SPARSE or bulk.faintest < bulk.median / 10:
        shallow, deep = np.quantile(bulk.totals, [0.2, 0.8])
        if genome and 0.7 < bulk.faintest < 3 and deep > 1.2 * shallow:
            return _found("counts", "they fade to zero at about 1, and the samples' sums differ")
        return _found("tpm", "they fade to zero as counts do, but are not whole")
    if bulk.faintest > bulk.median / 3 or bulk.faintest > FAR_FROM_ZERO / 5:
        return _found("intensities", "they have a long tail, and zeros among values far from zero")
    return _found("tpm", "their zeros may be counts of nothing, or failures to detect", rival="intensities")


def _logs(bulk: Bulk) -> Assay:
    if bulk.top > LARGEST_LOG:
        return _found("log", "they span too narrow a range for a logarithm to matter")
    if bulk.zeros > 0.05 and not _zeros_stand_apart(bulk):
        return _found("log-counts", "they are small, and fade to many zeros")
    if bulk.top > 3 * bulk.quantile(0.9):
        return _found("log", "they are small, but have a longer tail than logs do", rival="intensities")
    return _found("log", f"they are small, up to about {bulk.top:.3g}, and have no long tail")
