//! The seam between Python and the bookkeeping crate: it converts values and errors, no more.

mod reading;
mod splitting;

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widefold_bookkeeping::ranking;

fn into_matrix<T: numpy::Element>(
    py: Python<'_>,
    shape: (usize, usize),
    values: Vec<T>,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let matrix =
        Array2::from_shape_vec(shape, values).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(matrix.into_pyarray(py))
}

/// For each row of scores, the `count` best usable features.
#[pyfunction]
fn top_features<'py>(
    py: Python<'py>,
    scores: PyReadonlyArray2<'py, f64>,
    usable: PyReadonlyArray1<'py, bool>,
    count: usize,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (scores, usable) = (scores.as_slice()?, usable.as_slice()?);
    let rows = scores.chunks(usable.len());
    let shape = (rows.len(), count);
    let tops = py
        .detach(|| rows.map(|row| ranking::top(row, usable, count)).collect::<Result<Vec<_>, _>>())
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    into_matrix(py, shape, tops.into_iter().flatten().map(i64::from).collect())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::reading::{Lines, ReadError, read_head, read_numbers, read_table};
    #[pymodule_export]
    use super::splitting::{Holdout, OuterFold, Samples, Split, SplitError, TrainingSet};
    #[pymodule_export]
    use super::top_features;

    #[pymodule_export]
    const DEBUG_BUILD: bool = cfg!(debug_assertions);
}
