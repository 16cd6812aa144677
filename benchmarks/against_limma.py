"""Compares the calls on real data with those of edgeR's normalization and limma, which R must have.

    python benchmarks/against_limma.py DATA_FOLDER

The folder holds bladder/, bottomly-rnaseq/ and fission-timecourse/, each with matrix.tsv.gz and samples.csv.
"""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd

import widefold

LIMMA = """suppressMessages(library(edgeR))
y <- as.matrix(read.delim("matrix.tsv.gz", row.names = 1, check.names = FALSE, quote = ""))
sheet <- read.csv("samples.csv", colClasses = "factor")
counts <- {counts}
if (counts) y <- cpm(calcNormFactors(DGEList(y[rowSums(y >= 10) >= 3, ])), log = TRUE)
design <- model.matrix(~ {formula}, sheet)
fit <- eBayes(lmFit(y, design), trend = counts)
top <- topTable(fit, coef = grep("{tested}", colnames(design)), number = Inf)
write.csv(data.frame(p = top$P.Value, q = top$adj.P.Val, row.names = rownames(top)))
"""
FROM_COUNTS = [{"use": "normalize.filter", "min_count": 10}, {"use": "normalize.cpm"}]
FACTORIAL = {"design": "strain * minute", "coding": "step"}
CANCER = {"response": "cancer", "one_vs_rest": "Cancer", "batch": "batch"}
# The folder, our [data] and design, then R's formula and a pattern for its tested columns.
STUDIES = [
    ("bladder", CANCER, {}, "batch + I(cancer == 'Cancer')", "cancer"),
    ("bottomly-rnaseq", {"response": "strain", "batch": "batch"}, {}, "batch + strain", "strain"),
    ("fission-timecourse", {}, FACTORIAL, "strain * minute", "strain|minute"),
    ("fission-timecourse", {}, FACTORIAL | {"terms": "strain + strain:minute"}, "strain * minute", "strain"),
]


def limma(folder: Path, counts: bool, formula: str, tested: str) -> pd.DataFrame:
    script = LIMMA.format(counts=str(counts).upper(), formula=formula, tested=tested)
    printed = subprocess.check_output(["Rscript", "-"], input=script, cwd=folder, text=True)
    return pd.read_csv(io.StringIO(printed), index_col=0, keep_default_na=False)


def main(root: Path) -> None:
    print("| data | tested | limma | test.moderated | gap in p | test.rate_distortion | also in limma's |")
    print("|---" * 7 + "|")
    for name, roles, design, formula, tested in STUDIES:
        folder, counts = root / name, name != "bladder"
        files = {"matrix": str(folder / "matrix.tsv.gz"), "samples": str(folder / "samples.csv")}
        tests = [{"use": use, **design} for use in ("test.moderated", "test.rate_distortion")]
        results = widefold.run({"data": files | roles, "step": FROM_COUNTS * counts + tests})
        tables = [limma(folder, counts, formula, tested)]
        tables += [pd.DataFrame(results.tables[table]).set_index("feature") for table in ("tests", "tests-2")]
        theirs, moderated, selected = (set(table.index[table.q <= 0.05]) for table in tables)
        gap = (tables[1].p / tables[0].p - 1).abs().max()
        terms = ", ".join(results.summary["analyses"][0]["terms"])
        print(
            f"| {name} | {terms} | {len(theirs):,} | {len(moderated):,} | {gap:.0e} "
            f"| {len(selected):,} | {len(selected & theirs):,} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
