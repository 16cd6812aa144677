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
# The folder, our [data] and design, then R's formula and a pattern for its tested columns.
STUDIES = [
    ("bladder", {"response": "cancer", "one_vs_rest": "Cancer", "batch": "batch"}, {}, "batch + I(cancer == 'Cancer')", "cancer"),
    ("bottomly-rnaseq", {"response": "strain", "batch": "batch"}, {}, "batch + strain", "strain"),
    ("fission-timecourse", {}, FACTORIAL, "strain * minute", "strain|minute"),
    ("fission-timecourse", {}, FACTORIAL | {"terms": ["strain", "strain:minute"]}, "strain * minute", "strain"),
]  # fmt: skip


def main(root: Path) -> None:
    print("| data | tested | limma | test.moderated | largest relative gap in p | test.rate_distortion | shared |")
    print("|---" * 7 + "|")
    for name, roles, design, formula, tested in STUDIES:
        folder, counts = root / name, name != "bladder"
        script = LIMMA.format(counts=str(counts).upper(), formula=formula, tested=tested)
        printed = subprocess.run(["Rscript", "-"], input=script, cwd=folder, capture_output=True, text=True, check=True)
        limma = pd.read_csv(io.StringIO(printed.stdout), index_col=0, keep_default_na=False)
        files = {"matrix": str(folder / "matrix.tsv.gz"), "samples": str(folder / "samples.csv")}
        tests = [{"use": use, **design} for use in ("test.moderated", "test.rate_distortion")]
        results = widefold.run({"data": files | roles, "step": FROM_COUNTS * counts + tests})
        moderated, selecting = (pd.DataFrame(results.tables[t]).set_index("feature") for t in ("tests", "tests-2"))
        theirs, ours, selected = (set(table.index[table.q <= 0.05]) for table in (limma, moderated, selecting))
        gap, terms = (moderated.p / limma.p - 1).abs().max(), ", ".join(results.summary["analyses"][0]["terms"])
        print(f"| {name} | {terms} | {len(theirs):,} | {len(ours):,} | {gap:.0e} | {len(selected):,} | {len(selected & theirs):,} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
