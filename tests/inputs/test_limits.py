import gzip
import os
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from support import write_matrix
from widefold import InputError


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=30_000))


def test_a_matrix_too_large_for_the_memory_is_refused(load, tmp_path, little_memory):
    np.save(tmp_path / "x.npy", np.ones((10, 200)))
    for path in (tmp_path / "x.npy", write_matrix(tmp_path / "x.tsv", np.ones((10, 200)))):
        with pytest.raises(InputError, match=r"needs about .* past the limit"):
            load(path)


def test_a_small_file_that_stands_for_a_huge_matrix_is_refused(load, tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "x.xlsx")
    (tmp_path / "matrix.mtx").write_text("%%MatrixMarket matrix coordinate real general\n9000000 9000000 0\n")
    for name in ("barcodes.tsv", "genes.tsv"):
        (tmp_path / name).touch()
    for path in (tmp_path / "x.xlsx", tmp_path):
        with pytest.raises(InputError, match="past the limit"):
            load(path)


@pytest.mark.parametrize(
    ("block", "count", "limit"),
    [(b"1" * 10**6, 251, "250 MB in a line"), (b"," * 10**6 + b"\n", 1001, "1 GB unpacked")],
    ids=["line", "size"],
)
def test_a_file_that_unpacks_without_end_is_refused(load, block, count, limit):
    with pytest.raises(InputError, match=f"past the limit of {limit}"):
        load(gzip.compress(block) * count)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(load, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        load(tmp_path / "pipe")


def test_turning_a_matrix_takes_one_copy_and_keeps_no_other(load, tmp_path):
    x = np.random.default_rng(0).integers(0, 9, (200, 2000)).astype(float)
    path = write_matrix(tmp_path / "x.tsv", x)
    load(path)
    tracemalloc.start()
    data = load(path).data
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # The parsed original is the Rust core's, which tracemalloc does not see.
    assert peak < 1.3 * x.nbytes
    assert data.x.base.flags.owndata
    assert np.array_equal(data.x, x)
