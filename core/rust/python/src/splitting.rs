use numpy::{PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widefold_bookkeeping::folds::{self, Scheme};
use widefold_bookkeeping::permutations::Exchanges;
use widefold_bookkeeping::{design, plan};

use crate::into_matrix;

pyo3::create_exception!(_core, SplitError, PyValueError, "Its arguments are a kind and the code at fault.");

type Indices = Py<PyArray1<i64>>;

fn indices(py: Python<'_>, values: &[u32]) -> Indices {
    PyArray1::from_iter(py, values.iter().copied().map(i64::from)).unbind()
}

fn convert(error: folds::SplitError) -> PyErr {
    SplitError::new_err(match error {
        folds::SplitError::RareClass(class) => ("rare class", class),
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
pub struct Design(design::Design);

#[pymethods]
impl Design {
    #[new]
    fn new(classes: Vec<u32>, batches: Vec<u32>, groups: Vec<u32>) -> PyResult<Self> {
        if batches.len() != classes.len() || groups.len() != classes.len() {
            return Err(PyValueError::new_err("classes, batches and groups differ in length"));
        }
        Ok(Self(design::Design { classes, batches, groups }))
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

    fn permutations<'py>(
        &self,
        py: Python<'py>,
        within: Option<&Split>,
        seed: u64,
        first: u64,
        count: u64,
    ) -> PyResult<Bound<'py, PyArray2<u32>>> {
        let sources = self.exchanges(within).draw(seed, first..first + count);
        into_matrix(py, (count as usize, self.0.classes.len()), sources)
    }

    fn log_permutation_count(&self, within: Option<&Split>) -> f64 {
        self.exchanges(within).log_count()
    }

    fn plan(&self, py: Python<'_>, splits: Vec<PyRef<'_, Split>>, nested: bool) -> (Vec<Task>, Vec<Fold>) {
        let splits: Vec<_> = splits.iter().map(|split| split.0.clone()).collect();
        let plan = plan::Plan::new(&self.0, &splits, nested);
        let task = |task: &plan::Task| Task {
            fingerprint: format!("{:032x}", task.fingerprint),
            train: indices(py, &task.train),
            held_out: indices(py, &task.held_out),
        };
        (plan.tasks.iter().map(task).collect(), plan.folds.into_iter().map(Fold).collect())
    }
}

impl Design {
    fn exchanges(&self, within: Option<&Split>) -> Exchanges<'_> {
        let one_block = vec![0; self.0.classes.len()];
        Exchanges::new(&self.0, within.map_or(&one_block, |split| &split.0.blocks))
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
pub struct Task {
    fingerprint: String,
    train: Indices,
    held_out: Indices,
}

#[pyclass(frozen, get_all)]
pub struct Reading {
    task: usize,
    samples: Indices,
}

impl Reading {
    fn new(py: Python<'_>, reading: &plan::Reading) -> Self {
        Self { task: reading.task, samples: indices(py, &reading.samples) }
    }
}

#[pyclass(frozen)]
pub struct Fold(plan::Fold);

#[pymethods]
impl Fold {
    #[getter]
    fn repeat(&self) -> usize {
        self.0.repeat
    }

    #[getter]
    fn number(&self) -> u32 {
        self.0.number
    }

    #[getter]
    fn outer(&self, py: Python<'_>) -> Reading {
        Reading::new(py, &self.0.outer)
    }

    #[getter]
    fn inner(&self, py: Python<'_>) -> Vec<Reading> {
        self.0.inner.iter().map(|reading| Reading::new(py, reading)).collect()
    }
}
