import hashlib
import shutil

import numpy as np
import pytest
from scipy import stats

import widefold
from support import command, data_of, names, read_csv, workflow_of, write_study
from widefold import InputError
from widefold_plugins.solvers.sets.gmt import Sets
from widefold_plugins.solvers.sets.rotation import Cloud
from widefold_plugins.test.gene_sets import GeneSets

SIZE = 10


def blocks(n=24, count=40, seed=0):
    """Noise in which each run of ten features is correlated."""
    random = np.random.default_rng(seed)
    return random.normal(size=(n, count * SIZE)) + 0.5 * random.normal(size=(n, count)).repeat(SIZE, axis=1)


def write_gmt(folder, count=40, prefix="f"):
    members = names(prefix, count * SIZE).reshape(count, SIZE)
    (path := folder / "sets.gmt").write_text(
        "".join("\t".join([f"set{at}", "", *row]) + "\n" for at, row in enumerate(members))
    )
    return path


def rows_of(found):
    table = found.other_tables["gene_sets"]
    return {
        name: {heading: column[at] for heading, column in table.items()}
        for at, name in enumerate(table["set"])
    }


def changed(n=24):
    """Set 0 rises, and set 1 goes both ways."""
    x, y = blocks(n), np.arange(n) % 2
    x[y == 1, :SIZE] += 2
    x[y == 1, 0] += 6
    x[y == 1, SIZE : 2 * SIZE] += np.tile([2, -2], SIZE // 2)
    return x, y


def test_finds_sets_that_move_one_way_and_both_ways(tmp_path):
    rows = rows_of(GeneSets(gmt=write_gmt(tmp_path), top=20).test(data_of(*changed())))
    assert [name for name, row in rows.items() if row["q"] < 0.01] == ["set0"]
    assert {name for name, row in rows.items() if row["mixed_q"] < 0.01} == {"set0", "set1"}
    assert {name for name, row in rows.items() if row["top_adjusted_p"] < 0.05} == {"set0", "set1"}
    assert (rows["set0"]["direction"], rows["set0"]["size"]) == ("up", SIZE)
    assert rows["set0"]["leading"].startswith("f0, ")


def test_the_direction_is_that_of_the_class_that_differs_most(tmp_path):
    x, y = blocks(), np.arange(24) % 3
    x[y == 2, :SIZE] -= 3
    assert "First: set0 (down in c2)" in GeneSets(gmt=write_gmt(tmp_path)).test(data_of(x, y)).headline


def test_a_set_of_one_gets_the_paired_t_test(tmp_path):
    (gmt := tmp_path / "one.gmt").write_text("one\t\tF3\n")
    x = blocks()
    found = GeneSets(gmt=gmt, min_size=1, calibrate=False).test(
        data_of(x, np.arange(24) % 2, group=np.arange(24) // 2)
    )
    assert rows_of(found)["one"]["p"] == pytest.approx(stats.ttest_rel(x[::2, 3], x[1::2, 3]).pvalue)


@pytest.mark.parametrize("dimensions", [5, 30])
def test_the_mixed_p_is_that_of_random_rotations(tmp_path, dimensions):
    x = blocks(dimensions, count=3)
    cloud = Cloud(x, dimensions, x.mean(axis=0), Sets.of(write_gmt(tmp_path, 3), data_of(x), np.ones(30), 5))
    frames = np.random.default_rng(1).normal(size=(40_000, 1, dimensions))
    p = cloud.mixed_p(cloud.gains(frames / np.linalg.norm(frames, axis=2, keepdims=True)), 1)
    for level in (0.5, 0.05, 0.002):
        assert np.mean(p < level) == pytest.approx(level, rel=0.25)


@pytest.mark.parametrize(
    "y",
    [
        np.arange(6) % 2,
        np.arange(24) % 3,
        np.linspace(0, 1, 24),
        np.column_stack([np.arange(24), np.arange(24) % 3 > 0]),
    ],
    ids=["three against three", "three classes", "numeric", "survival"],
)
def test_correlated_sets_are_not_called_by_chance(tmp_path, y):
    found = GeneSets(gmt=write_gmt(tmp_path, 1500), calibrate=False, top=0).test(
        data_of(blocks(len(y), 1500), y)
    )
    for column in ("p", "mixed_p"):
        assert np.mean(found.other_tables["gene_sets"][column] < 0.05) == pytest.approx(0.05, abs=0.018)


def test_the_order_of_samples_features_and_sets_does_not_matter(tmp_path):
    data, gmt = data_of(*changed()), write_gmt(tmp_path)
    test = GeneSets(gmt=gmt, calibrate=False, top=0)
    first = rows_of(test.test(data))
    gmt.write_text(
        "\r\n\r\n".join(
            line.upper().replace("SET", "set") + "\t" for line in gmt.read_text().splitlines()[::-1]
        )
    )
    second = rows_of(test.test(data.rows(np.arange(24)[::-1]).columns(np.arange(400)[::-1])))
    assert list(first) == list(second)
    for column in ("p", "mixed_p"):
        assert [row[column] for row in second.values()] == pytest.approx(
            [row[column] for row in first.values()]
        )


def test_depth_does_not_move_the_sets_of_sparse_counts(tmp_path):
    y = np.arange(60) % 2
    random = np.random.default_rng(0)
    counts = random.poisson(np.outer((1 + y) * random.lognormal(0, 0.4, 60), random.lognormal(-1, 0.5, 400)))
    steps = {"use": "normalize.cpm", "tmm": False}, {"use": "test.gene_sets", "gmt": write_gmt(tmp_path)}
    data = write_study(tmp_path, counts, y=y) | {"assay": "counts"}
    assert widefold.run(workflow_of(data, *steps)).summary["analyses"][0]["called"] == 0


def test_init_matches_symbols_for_counts_and_the_folder_may_move(tmp_path):
    (folder := tmp_path / "study").mkdir()
    x, y = changed(6)
    write_study(
        folder,
        np.random.default_rng(0).poisson(200 * 2 ** (x / 4 + 2 * (np.arange(400) < SIZE) * y[:, None])),
        y=y,
    )
    (folder / "genes.csv").write_text("id,Symbol\n" + "".join(f"f{at},Gene{at}\n" for at in range(400)))
    gmt = write_gmt(folder, prefix="GENE").read_bytes()
    options = "--response y --assay counts --annotations genes.csv --gene-sets sets.gmt --out flows/w.toml"
    started = command("init", "matrix.tsv", "samples.csv", *options.split(), cwd=folder)
    assert "No predictive model is fitted" in started.stdout
    moved = shutil.move(folder, tmp_path / "moved")
    results = widefold.run(moved / "flows" / "w.toml", out=tmp_path / "out")
    first = read_csv(tmp_path / "out" / "gene_sets.csv")[0]
    assert list(first)[:5] == ["set", "size", "direction", "p", "q"]
    assert (first["set"], first["direction"], first["leading"][:4]) == ("set0", "up", "Gene")
    assert results.summary["inputs"]["gmt"]["sha256"] == hashlib.sha256(gmt).hexdigest()
    shutil.move(moved, folder)
    with pytest.raises(InputError, match="is finished"):
        widefold.run(folder / "flows" / "w.toml", out=tmp_path / "out", resume=True)
    write_gmt(folder, 30, "GENE")
    with pytest.raises(InputError, match="the data changed"):
        widefold.run(folder / "flows" / "w.toml", out=tmp_path / "out", resume=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be opened"),
        ("a,b,f1,f2\n", "holds no gene set"),
        ("a\t\tTP53\n", "no set has 5 members.*TP53.*annotations"),
        ("a\t\tf1\na\t\tf2\n", "line 2 has a second set called 'a'"),
    ],
)
def test_a_file_that_will_not_do_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(InputError, match=message):
        GeneSets(gmt=tmp_path / "sets.gmt").check(data_of(*changed()))
