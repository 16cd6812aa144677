use numpy::{PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widefold_bookkeeping::folds::{self, Scheme};
use widefold_bookkeeping::permutations::Exchanges;
use widefold_bookkeeping::{plan, samples};

use crate::into_matrix;

pyo3::create_exception!(_core, SplitError, PyValueError, "Its arguments are a kind and the code at fault.");

type Indices = Py<PyArray1<i64>>;

fn indices(py: Python<'_>, values: &[u32]) -> Indices {
    PyArray1::from_iter(py, values.iter().copied().map(i64::from)).unbind()
}

fn convert(error: folds::SplitError) -> PyErr {
    SplitError::new_err(match error {
        folds::SplitError::RareStratum(stratum) => ("rare stratum", stratum),
        folds::SplitError::GroupAcrossBatches(group) => ("group across batches", group),
        folds::SplitError::TooFewSamples => ("too few samples", 0),
    })
}

#[derive(FromPyObject)]
enum Folds {
    Count(u32),
    Name(String),
}

#[pyclass(frozen)]
pub struct Samples(samples::Samples);

#[pymethods]
impl Samples {
    #[new]
    fn new(strata: Vec<u32>, batches: Vec<u32>, groups: Vec<u32>) -> PyResult<Self> {
        if batches.len() != strata.len() || groups.len() != strata.len() {
            return Err(PyValueError::new_err("strata, batches and groups differ in length"));
        }
        Ok(Self(samples::Samples { strata, batches, groups }))
    }

    fn split(&self, folds: Folds, seed: u64, repeat: u64) -> PyResult<Split> {
        let scheme = match folds {
            Folds::Count(count @ 2..) => Scheme::Folds(count),
            Folds::Name(name) if name == "leave-one-out" => Scheme::LeaveOneOut,
            Folds::Name(name) if name == "batch" => Scheme::LeaveBatchOut,
            _ => {
                return Err(PyValueError::new_err("folds must be 2 or more, \"leave-one-out\" or \"batch\""));
            }
        };
        folds::Split::new(&self.0, scheme, seed, repeat).map(Split).map_err(convert)
    }

    fn halves(&self, py: Python<'_>, seed: u64, number: u64) -> Indices {
        indices(py, &folds::halves(&self.0, seed, number))
    }

    fn permutations<'py>(
        &self,
        py: Python<'py>,
        seed: u64,
        first: u64,
        count: u64,
    ) -> PyResult<Bound<'py, PyArray2<u32>>> {
        let sources = Exchanges::new(&self.0).draw(seed, first..first + count);
        into_matrix(py, (count as usize, self.0.strata.len()), sources)
    }

    fn log_permutation_count(&self) -> f64 {
        Exchanges::new(&self.0).log_count()
    }

    fn plan(
        &self,
        py: Python<'_>,
        splits: Vec<PyRef<'_, Split>>,
        nested: bool,
    ) -> (Vec<TrainingSet>, Vec<OuterFold>) {
        let splits: Vec<_> = splits.iter().map(|split| split.0.clone()).collect();
        let plan = plan::Plan::new(&self.0, &splits, nested);
        let training_set = |training_set: &plan::TrainingSet| TrainingSet {
            train: indices(py, &training_set.train),
            held_out: indices(py, &training_set.held_out),
        };
        (
            plan.training_sets.iter().map(training_set).collect(),
            plan.folds.into_iter().map(OuterFold).collect(),
        )
    }
}

#[pyclass(frozen)]
pub struct Split(folds::Split);

#[pymethods]
impl Split {
    #[getter]
    fn outer(&self, py: Python<'_>) -> Indices {
        indices(py, &self.0.outer)
    }
}

#[pyclass(frozen, get_all)]
pub struct TrainingSet {
    train: Indices,
    held_out: Indices,
}

#[pyclass(frozen, get_all)]
pub struct Holdout {
    training_set: usize,
    samples: Indices,
}

impl Holdout {
    fn new(py: Python<'_>, holdout: &plan::Holdout) -> Self {
        Self { training_set: holdout.training_set, samples: indices(py, &holdout.samples) }
    }
}

#[pyclass(frozen)]
pub struct OuterFold(plan::OuterFold);

#[pymethods]
impl OuterFold {
    #[getter]
    fn repeat(&self) -> usize {
        self.0.repeat
    }

    #[getter]
    fn number(&self) -> u32 {
        self.0.number
    }

    #[getter]
    fn outer(&self, py: Python<'_>) -> Holdout {
        Holdout::new(py, &self.0.outer)
    }

    #[getter]
    fn inner(&self, py: Python<'_>) -> Vec<Holdout> {
        self.0.inner.iter().map(|holdout| Holdout::new(py, holdout)).collect()
    }
}
