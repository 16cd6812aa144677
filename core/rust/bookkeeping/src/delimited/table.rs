//! A small table whose cells all stay text.

use std::path::Path;

use super::ReadError;
use super::layout::{Layout, filled_cells};

pub struct Table {
    pub header: Vec<String>,
    /// Each row is as long as the header.
    pub rows: Vec<Vec<String>>,
}

pub fn read_table(path: &Path) -> Result<Table, ReadError> {
    let Layout { separator, header, preview, rest } = Layout::of(path)?;
    let mut rows = Vec::new();
    for line in preview.into_iter().map(Ok).chain(rest) {
        let line = line?;
        let mut cells = filled_cells(&line, separator);
        if cells.len() > header.len() {
            return Err(ReadError::RowLength {
                line: line.number,
                found: cells.len(),
                expected: header.len(),
            });
        }
        cells.resize(header.len(), String::new());
        rows.push(cells);
    }
    Ok(Table { header, rows })
}
