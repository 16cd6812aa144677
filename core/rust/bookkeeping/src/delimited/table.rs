//! A small table whose cells all stay text.

use std::iter;
use std::path::Path;

use super::cells::{Cells, Width};
use super::layout::Layout;
use super::{Options, ReadError};

const MOST_CELLS: usize = 10_000_000;

pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// The header, and the first rows as far as their first `cells`.
pub fn read_head(path: &Path, options: &Options, cells: usize) -> Result<Table, ReadError> {
    let Layout { separator, header, preview, .. } = Layout::of(path, options)?;
    let rows =
        preview.iter().map(|line| Cells::new(&line.text, separator).take(cells).map(String::from).collect());
    Ok(Table { header, rows: rows.collect() })
}

/// Each row is as long as the header.
pub fn read_table(path: &Path) -> Result<Table, ReadError> {
    let Layout { separator, header, preview, mut rest, .. } = Layout::of(path, &Options::default())?;
    let mut rows = Vec::new();
    for line in preview.into_iter().map(Ok).chain(iter::from_fn(|| rest.next_line().transpose())) {
        let line = line?;
        let (found, expected) = (Width::of(&line.text, separator).filled, header.len());
        if line.text.starts_with("# ") {
            continue;
        }
        if found > expected {
            return Err(ReadError::RowLength { line: line.number, found, expected });
        }
        if (rows.len() + 1) * expected > MOST_CELLS {
            return Err(ReadError::PastLimit {
                line: line.number,
                limit: "10,000,000 cells in a sample sheet",
            });
        }
        let cells = Cells::new(&line.text, separator).map(String::from);
        rows.push(cells.chain(iter::repeat(String::new())).take(expected).collect());
    }
    Ok(Table { header, rows })
}
