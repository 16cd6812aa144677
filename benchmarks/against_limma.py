"""Compares the textbook calls on real data with those of limma and edgeR, which R must have.

    python benchmarks/against_limma.py DATA_FOLDER

The folder holds bladder/, bottomly-rnaseq/, fission-timecourse/ and best-platelets/, each with matrix.tsv.gz
and samples.csv, and formats/airway/ with airway_rawcounts.csv.gz and airway_metadata.csv.
"""

import io
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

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
EDGER = """suppressMessages(library(edgeR))
y <- as.matrix(read.delim("{matrix}", sep = "{separator}", row.names = 1, check.names = FALSE))
sheet <- read.csv("{samples}", colClasses = "factor")
design <- model.matrix(~ {formula}, sheet)
tested <- grep("{tested}", colnames(design))
seconds <- system.time({{
    d <- DGEList(y)
    d <- calcNormFactors(d[filterByExpr(d, design[, c(1, tested)]), , keep.lib.sizes = FALSE])
    top <- topTags(glmQLFTest(glmQLFit(estimateDisp(d, design), design), coef = tested), n = Inf)$table
}})[["user.self"]]
write.csv(data.frame(q = top$FDR, seconds = seconds, row.names = rownames(top)))
"""
USUAL_FILES = {"matrix": "matrix.tsv.gz", "samples": "samples.csv"}
AIRWAY_FILES = {"matrix": "airway_rawcounts.csv.gz", "samples": "airway_metadata.csv"}
COUNT_STUDIES = [
    ("formats/airway", {"response": "dex", "group": "celltype"}, {}, "celltype + dex", "dex"),
    *STUDIES[1:3],
    ("best-platelets", {"response": "class"}, {}, "class", "class"),
]


def r_table(folder: Path, script: str) -> pd.DataFrame:
    printed = subprocess.check_output(["Rscript", "-"], input=script, cwd=folder, text=True)
    return pd.read_csv(io.StringIO(printed), index_col=0, keep_default_na=False)


def limma(folder: Path, counts: bool, formula: str, tested: str) -> pd.DataFrame:
    return r_table(folder, LIMMA.format(counts=str(counts).upper(), formula=formula, tested=tested))


def against_limma(root: Path) -> None:
    print("| data | tested | limma | test.moderated | gap in p | test.rate_distortion | also in limma's |")
    print("|---" * 7 + "|")
    for name, roles, design, formula, tested in STUDIES:
        folder, counts = root / name, name != "bladder"
        files = {"matrix": str(folder / "matrix.tsv.gz"), "samples": str(folder / "samples.csv")}
        tests = [
            {"use": use, "calibrate": False, **design} for use in ("test.moderated", "test.rate_distortion")
        ]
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


def against_edger(root: Path) -> None:
    print("| data | edgeR | test.counts | both | edgeR's CPU seconds | test.counts's |")
    print("|---" * 6 + "|")
    for name, roles, design, formula, tested in COUNT_STUDIES:
        files, separator = (AIRWAY_FILES, ",") if "airway" in name else (USUAL_FILES, "\t")
        table = r_table(
            root / name, EDGER.format(**files, separator=separator, formula=formula, tested=tested)
        )
        section = {role: str(root / name / file) for role, file in files.items()} | roles
        results = widefold.run(
            {"data": section, "step": [{"use": "test.counts", "calibrate": False, **design}]}
        )
        with threadpool_limits(1):
            started = time.process_time()
            called = results.findings[0][0].test(results.data).called
            seconds = time.process_time() - started
        theirs, ours = set(table.index[table.q <= 0.05]), set(results.data.features[called])
        calls = " | ".join(f"{len(features):,}" for features in (theirs, ours, ours & theirs))
        print(f"| {name} | {calls} | {table.seconds.max():.2f} | {seconds:.3f} |")


if __name__ == "__main__":
    against_limma(Path(sys.argv[1]))
    against_edger(Path(sys.argv[1]))
