import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import widefold
from designed import NESTED, column, time_course
from support import ROOT, data_of
from widefold_plugins.solvers.linear.tails import upper_tail
from widefold_plugins.test.moderated import Moderated

X, SHEET, _ = time_course(seed=1, genes=200, changed=40)


def matrix(kind):
    level, noise, gaps = np.linspace(2, 10, 200), np.random.default_rng(1).normal(size=X.shape), X.copy()
    gaps[np.arange(50) % 18, np.arange(50)] = np.nan
    return {"plain": X, "trend": X * 4 / level + level, "equal": noise / noise.std(axis=0), "gaps": gaps}[
        kind
    ]


# From limma 3.54.1's topTable: the prior's degrees of freedom, the first and last p, and the first q.
@pytest.mark.parametrize(
    ("kind", "terms", "prior_dof", "expected"),
    [
        ("plain", (), 3.987395, [1.21191531908e-08, 0.889792982655, 1.21191531908e-06]),
        ("plain", "line", 3.987395, [0.145305878475, 0.683139897798, 0.726529392373]),
        ("trend", (), 3.654611, [1.36615323498e-08, 0.897086687433, 1.36615323498e-06]),
        ("equal", (), None, [0.527986712096, 0.602630385679, 0.87878512684]),
        ("equal", "line", None, [0.36067534091, 0.161977672631, 0.91019703497]),
        ("gaps", "line", 3.915872, [0.213318111482, 0.683326589329, 0.824630327482]),
    ],
)
def test_agrees_with_limma(kind, terms, prior_dof, expected):
    found = Moderated(**NESTED, terms=terms, trend=kind == "trend").test(data_of(matrix(kind), sheet=SHEET))
    assert [*column(found, "p")[[0, -1]], column(found, "q")[0]] == pytest.approx(expected, rel=1e-10, abs=0)
    assert found.summary["prior_dof"] == pytest.approx([prior_dof])


def test_constant_genes_leave_the_prior_alone_and_a_perfect_gene_comes_first():
    extra = np.column_stack([np.full((18, 300), 0.1), SHEET["line"] == "B"])
    plain, padded = (
        Moderated(**NESTED).test(data_of(x, sheet=SHEET)) for x in (X / 9, np.hstack([X / 9, extra]))
    )
    assert column(padded, "p")[:-1] == pytest.approx([*column(plain, "p"), *[1] * 300])
    assert list(padded.table["feature"][[0, -2, -1]]) == ["f500", "f498", "f499"]


@pytest.mark.parametrize("dof", [1, 15.7, 3000, np.inf])
@pytest.mark.parametrize("count", [1, 5])
def test_long_vectors_get_the_exact_tail(count, dof):
    gain = np.append(0, np.geomspace(1e-6, 1e5, 5000))
    exact = stats.chi2.sf(gain, count) if np.isinf(dof) else stats.f.sf(gain / count, count, dof)
    assert upper_tail(gain, count, dof) == pytest.approx(exact, rel=1e-10, abs=1e-300)


@pytest.mark.parametrize("name", ["tests", "tests-2"])
def test_from_counts_to_the_planted_genes(name, monkeypatch):
    monkeypatch.chdir(ROOT / "workflows")
    workflow = tomllib.loads(Path("differential-expression.toml").read_text())
    results = widefold.run(workflow | {"step": [*workflow["step"], {"use": "test.moderated"}]})
    table = results.tables[name]
    called = table["q"] <= 0.05
    kinds = np.array([name.rstrip("0123456789") for name in table["feature"][called]])
    assert results.summary["analyses"][1]["trend"]
    assert len(kinds) > 110
    assert (kinds == "flat").mean() < 0.1
    assert (table["effect_response[B]"][called][kinds == "up"] > 0).all()
