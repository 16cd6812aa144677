use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use widefold_bookkeeping::delimited;

use crate::into_matrix;

pyo3::create_exception!(_core, ReadError, PyValueError, "A fault in a file, with its line and column.");

type Names = Vec<String>;

#[derive(IntoPyObject)]
pub struct Numbers<'py> {
    values: Bound<'py, PyArray2<f64>>,
    corner: String,
    row_ids: Names,
    column_ids: Names,
    text_columns: BTreeMap<usize, TextColumn>,
}

#[derive(IntoPyObject)]
struct TextColumn {
    line: usize,
    column: usize,
    text: String,
    words: usize,
    odd_numbers: usize,
    varied: bool,
}

fn convert(error: delimited::ReadError) -> PyErr {
    match error {
        delimited::ReadError::TooLarge { bytes } => PyMemoryError::new_err(bytes),
        _ => ReadError::new_err(error.to_string()),
    }
}

#[pyfunction]
pub fn read_numbers(
    py: Python<'_>,
    path: PathBuf,
    skipped_lines: usize,
    most_bytes: usize,
) -> PyResult<Numbers<'_>> {
    let delimited::Matrix { values, corner, row_ids, column_ids, text_columns } =
        py.detach(|| delimited::read_matrix(&path, skipped_lines, most_bytes)).map_err(convert)?;
    let values = into_matrix(py, (row_ids.len(), column_ids.len()), values)?;
    let text_columns = text_columns.into_iter().map(|(at, tally)| {
        let delimited::TextColumn { line, column, text, words, odd_numbers, varied } = tally;
        (at, TextColumn { line, column, text, words, odd_numbers, varied })
    });
    Ok(Numbers { values, corner, row_ids, column_ids, text_columns: text_columns.collect() })
}

#[pyfunction]
pub fn read_table(path: PathBuf) -> PyResult<(Names, Vec<Names>)> {
    let table = delimited::read_table(&path).map_err(convert)?;
    Ok((table.header, table.rows))
}
