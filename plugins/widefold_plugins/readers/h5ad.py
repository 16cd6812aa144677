"""AnnData files: X or a layer is the matrix, and obs the sample sheet."""

import warnings
from dataclasses import replace
from pathlib import Path

import anndata
import h5py  # type: ignore[import-untyped]
import numpy as np

from widefold import Choice, LabelledMatrix, Layout, matrix_of, require_layer, require_memory

COUNT_LAYERS = ("counts", "raw_counts", "count", "umi")
FEATURES_JUDGED = 200


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    # Its warnings are about older layouts, which it reads all the same, and about repeated ids.
    with warnings.catch_warnings(action="ignore"), h5py.File(path) as file:
        held = {"X": "X", **{name: f"layers/{name}" for name in file.get("layers", ())}}
        layers = [name for name, place in held.items() if place in file]
        layers += ["raw"] * ("raw" not in layers and ("raw/X" in file or "raw.X" in file))
        counts = next((name for name in layers if name.casefold() in COUNT_LAYERS), None)
        sole = counts or (layers[0] if len(layers) == 1 else None)
        layer = layout.layer or ("X" if "X" in layers else sole or "X")
        require_layer(layer, layers, str(path))
        matrix = _read(path, file, layer, held.get(layer, "raw/X"))
    if layout.layer:
        return matrix
    if layer != "X":
        choice = Choice("The file has no X, so this layer is read.", {"layer": layer})
        return replace(matrix, layout=layout.changed(layer=layer), choices=(choice,))
    if (better := counts or ("raw" if "raw" in layers else None)) and _is_scaled(matrix):
        why = (
            "X is scaled gene by gene, which hides the sizes of effects, so this layer is read in its place."
        )
        return replace(matrix, choices=(Choice(why, {"layer": better}),))
    return matrix


def _read(path: Path, file: h5py.File, layer: str, place: str) -> LabelledMatrix:
    if "encoding-type" not in file.attrs:
        # Only the library's reader of whole files knows the layouts before version 0.8.
        cells = anndata.read_h5ad(path, backed="r")
        try:
            return matrix_of(cells, str(path), Layout(layer=layer))
        finally:
            cells.file.close()
    obs, var = (
        anndata.io.read_elem(file[name]) for name in ("obs", "raw/var" if place == "raw/X" else "var")
    )
    require_memory(path, len(obs) * len(var))
    return matrix_of(anndata.AnnData(anndata.io.read_elem(file[place]), obs, var), str(path))


def _is_scaled(matrix: LabelledMatrix) -> bool:
    x = matrix.values[:, :FEATURES_JUDGED]
    return bool((x < 0).any() and np.mean(np.abs(x.mean(axis=0)) <= 0.2 * x.std(axis=0)) > 0.9)
