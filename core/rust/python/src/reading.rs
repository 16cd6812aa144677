use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widefold_bookkeeping::delimited;

use crate::into_matrix;

pyo3::create_exception!(_core, ReadError, PyValueError, "A fault in a file, with its line and column.");

type Names = Vec<String>;

fn convert(error: delimited::ReadError) -> PyErr {
    ReadError::new_err(error.to_string())
}

#[pyfunction]
pub fn read_matrix(
    py: Python<'_>,
    path: PathBuf,
) -> PyResult<(Bound<'_, PyArray2<f64>>, Names, Names, Names)> {
    let matrix = py.detach(|| delimited::read_matrix(&path)).map_err(convert)?;
    let values = into_matrix(py, (matrix.row_ids.len(), matrix.column_ids.len()), matrix.values)?;
    Ok((values, matrix.row_ids, matrix.column_ids, matrix.annotations))
}

#[pyfunction]
pub fn read_table(path: PathBuf) -> PyResult<(Names, Vec<Names>)> {
    let table = delimited::read_table(&path).map_err(convert)?;
    Ok((table.header, table.rows))
}
