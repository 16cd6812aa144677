use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use widefold_bookkeeping::delimited::{self, Options};

use crate::into_matrix;

pyo3::create_exception!(_core, ReadError, PyValueError, "A fault in a file, with its line and column.");

type Names = Vec<String>;

#[derive(IntoPyObject)]
pub struct Numbers<'py> {
    values: Bound<'py, PyArray2<f64>>,
    corner: String,
    row_ids: Names,
    column_ids: Names,
    text_columns: BTreeMap<usize, TextColumn<'py>>,
}

#[derive(IntoPyObject)]
struct TextColumn<'py> {
    line: usize,
    column: usize,
    rows: Bound<'py, PyArray1<usize>>,
    cells: String,
    words: usize,
    odd_numbers: usize,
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
    lines_under_header: usize,
    id_column: Option<usize>,
    missing: Names,
    most_bytes: usize,
) -> PyResult<Numbers<'_>> {
    let options = Options { skipped_lines, lines_under_header, id_column, missing };
    let delimited::Matrix { values, corner, row_ids, column_ids, text_columns } =
        py.detach(|| delimited::read_matrix(&path, &options, most_bytes)).map_err(convert)?;
    let values = into_matrix(py, (row_ids.len(), column_ids.len()), values)?;
    let text_columns = text_columns.into_iter().map(|(at, tally)| {
        let delimited::TextColumn { line, column, rows, cells, words, odd_numbers } = tally;
        (at, TextColumn { line, column, rows: rows.into_pyarray(py), cells, words, odd_numbers })
    });
    Ok(Numbers { values, corner, row_ids, column_ids, text_columns: text_columns.collect() })
}

#[pyfunction]
pub fn read_head(path: PathBuf, skipped_lines: usize, cells: usize) -> PyResult<(Names, Vec<Names>)> {
    let options = Options { skipped_lines, ..Options::default() };
    let table = delimited::read_head(&path, &options, cells).map_err(convert)?;
    Ok((table.header, table.rows))
}

/// An iterator over a file's lines, as bytes without their ends.
#[pyclass]
pub struct Lines(delimited::Lines);

#[pymethods]
impl Lines {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        delimited::Lines::open(&path, &Options::default()).map(Self).map_err(convert)
    }

    fn __iter__(lines: PyRef<'_, Self>) -> PyRef<'_, Self> {
        lines
    }

    fn __next__(&mut self) -> PyResult<Option<Vec<u8>>> {
        let mut line = Vec::new();
        Ok(self.0.append_line(&mut line).map_err(convert)?.then_some(line))
    }
}

#[pyfunction]
pub fn read_table(path: PathBuf) -> PyResult<(Names, Vec<Names>)> {
    let table = delimited::read_table(&path).map_err(convert)?;
    Ok((table.header, table.rows))
}
