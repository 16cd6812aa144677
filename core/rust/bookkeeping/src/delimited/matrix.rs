//! A numeric matrix with an id for each row and column, read in one pass.

use std::path::Path;

use super::ReadError;
use super::cells::{Cells, is_missing, number};
use super::layout::Layout;
use super::lines::Line;

#[derive(Debug, Default)]
pub struct Matrix {
    /// Row after row; a missing value is NaN.
    pub values: Vec<f64>,
    pub row_ids: Vec<String>,
    pub column_ids: Vec<String>,
    /// The names of the columns that hold text, and were passed over.
    pub annotations: Vec<String>,
}

pub fn read_matrix(path: &Path) -> Result<Matrix, ReadError> {
    let layout = Layout::of(path)?;
    let columns = Columns::of(&layout);
    let mut matrix = Matrix::default();
    for (name, &text) in columns.names.iter().zip(&columns.is_text).skip(1) {
        if text { &mut matrix.annotations } else { &mut matrix.column_ids }.push(name.clone());
    }
    for line in layout.preview.into_iter().map(Ok).chain(layout.rest) {
        columns.read_row(&line?, &mut matrix)?;
    }
    Ok(matrix)
}

struct Columns {
    separator: u8,
    decimal_comma: bool,
    names: Vec<String>,
    is_text: Vec<bool>,
}

impl Columns {
    /// A column is an annotation if its first rows hold text and no number.
    fn of(layout: &Layout) -> Self {
        let cells = || {
            let rows = layout.preview.iter().map(|line| Cells::new(&line.text, layout.separator));
            rows.flat_map(|cells| cells.take(layout.header.len()).enumerate().skip(1))
        };
        let decimal_comma = cells().any(|(_, cell)| cell.contains(',') && number(&cell, true).is_some());
        let (mut has_text, mut has_number) =
            (vec![false; layout.header.len()], vec![false; layout.header.len()]);
        for (column, cell) in cells().filter(|(_, cell)| !is_missing(cell)) {
            match number(&cell, false).or_else(|| number(&cell, true)) {
                Some(_) => has_number[column] = true,
                None => has_text[column] = true,
            }
        }
        let is_text = has_text.iter().zip(has_number).map(|(&text, number)| text && !number).collect();
        Self { separator: layout.separator, decimal_comma, names: layout.header.clone(), is_text }
    }

    fn read_row(&self, line: &Line, matrix: &mut Matrix) -> Result<(), ReadError> {
        let expected = self.names.len();
        let wrong_length = |found| ReadError::RowLength { line: line.number, found, expected };
        let mut cells = Cells::new(&line.text, self.separator);
        matrix.row_ids.push(cells.next().unwrap_or_default().into_owned());
        for (column, &is_text) in self.is_text.iter().enumerate().skip(1) {
            if !is_text
                && !self.decimal_comma
                && let Some(value) = cells.next_bare_number()
            {
                matrix.values.push(value);
                continue;
            }
            let cell = cells.next().ok_or_else(|| wrong_length(column))?;
            if !is_text {
                matrix.values.push(self.value(&cell, line, column)?);
            }
        }
        match cells.filter(|cell| !cell.is_empty()).count() {
            0 => Ok(()),
            extra => Err(wrong_length(expected + extra)),
        }
    }

    fn value(&self, cell: &str, line: &Line, column: usize) -> Result<f64, ReadError> {
        if is_missing(cell) {
            return Ok(f64::NAN);
        }
        number(cell, self.decimal_comma).filter(|value| value.is_finite()).ok_or_else(|| {
            ReadError::NotANumber {
                line: line.number,
                column: column + 1,
                name: self.names[column].clone(),
                text: cell.chars().take(40).collect(),
            }
        })
    }
}
