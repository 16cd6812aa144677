"""Studies that come as one file for each sample."""

import glob
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from widefold.errors import InputError, listed
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix
from widefold.workflow.reading import advice

# In order of preference, where a tool writes several.
TOOLS_FILES = (
    "quant.genes.sf",
    "quant.sf",
    "abundance.tsv",
    "genes.results",
    "ReadsPerGene.out.tab",
    "star_gene_counts.tsv",
    "matrix.mtx",
)
NOT_TABLES = (".toml", ".json", ".log", ".md", ".html", ".pdf", ".png", ".summary", ".bam", ".bai", ".sh")
_ENDINGS = re.compile(
    r"([._-]?(ReadsPerGene|Aligned|sortedByCoord)"
    r"|[._-](htseq([._-]?counts?)?|counts?|profile|quant|abundance|genes|isoforms|sorted|markdup)"
    r"|\.(results|out|tab|txt|tsv|csv|sf|gz|bam|sam|cram|raw|d|mzML|wiff|dia|htrms))+$",
    re.IGNORECASE,
)


def matching(pattern: Path) -> list[Path]:
    """The files that a path with * or ? stands for. Any other path stands for itself."""
    if not re.search(r"[*?]", str(pattern)) or pattern.exists():
        return [pattern]
    if found := sorted(glob.glob(str(pattern).replace("[", "[[]"))):  # noqa: PTH207  (the pattern is absolute)
        return list(map(Path, found))
    raise InputError(f"{pattern}: no file matches. Check the pattern.")


def files_in(folder: Path, others: Collection[Path]) -> list[Path]:
    """A known tool's files, here or one level down; or else the most files that end alike."""
    files = sorted(file for file in (*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")) if file.is_file())
    files = [file for file in files if file.resolve() not in others and file.suffix.lower() not in NOT_TABLES]
    for ending in TOOLS_FILES:
        if found := [file for file in files if file.name.removesuffix(".gz").endswith(ending)]:
            return found
    alike = defaultdict(list)
    for file in files:
        alike[len(file.parts), Path(file.name.removesuffix(".gz")).suffix].append(file)
    most = max(alike.values(), key=len, default=[])
    if len(most) < 2 or sum(len(group) == len(most) for group in alike.values()) > 1:
        raise InputError(
            f"{folder}: it is unclear which files in this folder hold the samples. Name a matrix file, "
            f"or a pattern such as '{folder}/*.txt'."
        )
    return most


def names_of(path: str) -> tuple[str, ...]:
    """What a sample may be called whose data is in this file, the likeliest first."""
    *_, folder, name = "", *re.split(r"[/\\]", path)
    bare = _ENDINGS.sub("", name) if name.removesuffix(".gz") not in TOOLS_FILES else ""
    return bare or folder, name, name.partition(".")[0], folder, f"{folder}/{name}", path


def stacked(samples: Sequence[LabelledMatrix], source: str) -> LabelledMatrix:
    """One matrix from oriented ones of one sample each."""
    first = samples[0]
    features = _features(samples)
    require_memory(source, len(samples) * len(features))
    values, column_of = (
        np.zeros((len(samples), len(features))),
        {name: at for at, name in enumerate(features)},
    )
    for row, sample in zip(values, samples, strict=True):
        ids = sample.column_ids
        row[slice(None) if ids == features else [column_of[name] for name in ids]] = sample.values[0]
    namings = [(*sample.row_ids, *names_of(sample.source)) for sample in samples]
    distinct = [names for names in zip(*namings, strict=True) if len(set(names)) == len(names)]
    if not distinct:
        raise InputError(f"{source}: a file is named twice. Name each once.")
    alike = all(sample.choices == first.choices for sample in samples)
    return replace(
        first,
        source=source,
        values=values,
        row_ids=list(distinct[0]),
        column_ids=features,
        column_annotations=first.column_annotations if features == first.column_ids else {},
        aliases={names[0]: names[1:] for names in zip(*distinct, strict=True)},
        files=tuple(file for sample in samples for file in sample.files),
        choices=first.choices if alike else (),
        layout=first.layout if alike or not first.layout else first.layout.changed(value_column=None),
    )


def _features(samples: Sequence[LabelledMatrix]) -> list[str]:
    """Every file has them all, but for proportions, where what a file does not list is zero."""
    first = samples[0]
    others = [sample for sample in samples if sample.column_ids != first.column_ids]
    if first.assay == "proportions":
        return list(dict.fromkeys(name for sample in (first, *others) for name in sample.column_ids))
    known = set(first.column_ids)
    for sample in others:
        if differing := sorted(known.symmetric_difference(sample.column_ids)):
            raise InputError(
                f"{sample.source} and {first.source} differ in {len(differing):,} features: "
                f"{listed(differing, 3)}. Check that both are whole, and made with the same reference."
            )
        if not len(known) == len(first.column_ids) == len(sample.column_ids):
            raise InputError(
                f"{sample.source}: its features are in another order than in {first.source}, and some ids "
                f"are repeated. If another column tells them apart, {advice(id_column='COLUMN')}."
            )
    return first.column_ids
