//! A numeric matrix with an id for each row and column, read in one pass.

use std::collections::BTreeMap;
use std::path::Path;
use std::{panic, thread};

use super::layout::Layout;
use super::lines::{Line, Lines};
use super::rows::{RowReader, TextColumn, Texts};
use super::{Options, ReadError};

/// One thread reads lines, and cannot keep more than this many others busy parsing them.
const MOST_THREADS: usize = 4;
const BYTES_PER_THREAD: usize = 1 << 20;
/// What an id takes in memory, here and in Python.
const BYTES_PER_ID: usize = 120;
/// From this size on, what has been read is a fair guide to the size of the whole.
const BYTES_TO_EXTRAPOLATE: usize = 1 << 26;

#[derive(Debug)]
pub struct Matrix {
    /// Row after row; a cell that is missing or holds text is NaN.
    pub values: Vec<f64>,
    /// The header's name for the column of row ids.
    pub corner: String,
    pub row_ids: Vec<String>,
    pub column_ids: Vec<String>,
    pub text_columns: BTreeMap<usize, TextColumn>,
}

/// The table, if it fits in `most_bytes` of memory.
pub fn read_matrix(path: &Path, options: &Options, most_bytes: usize) -> Result<Matrix, ReadError> {
    let layout = Layout::of(path, options)?;
    let reader = RowReader::of(&layout, &options.missing)?;
    let Layout { mut header, first_column, id_column, preview: mut batch, mut rest, .. } = layout;
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let (mut values, mut texts) = (Vec::new(), Texts::default());
    while !batch.is_empty() {
        let rows = batch.into_iter().map(|line| Ok(reader.is_row(&line)?.then_some(line)));
        let rows = rows.filter_map(Result::transpose).collect::<Result<Vec<Line>, ReadError>>()?;
        let (start, count) = (values.len(), texts.row_ids.len() + rows.len());
        let bytes = count * (reader.width * size_of::<f64>() + BYTES_PER_ID) + texts.bytes;
        require_room(bytes, most_bytes, &mut rest)?;
        values.resize(count * reader.width, 0.0);
        let share = rows.len().div_ceil(threads).max(1);
        let parts = rows.chunks(share).zip(values[start..].chunks_mut(share * reader.width));
        batch = thread::scope(|scope| {
            let parsers: Vec<_> =
                parts.map(|(lines, part)| scope.spawn(|| reader.read(lines, part))).collect();
            let next = rest.batch(threads * BYTES_PER_THREAD);
            for parser in parsers {
                texts.append(parser.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
            }
            next
        })?;
    }
    values.shrink_to_fit();
    let corner = header.remove(id_column);
    let column_ids = header.split_off(first_column);
    Ok(Matrix { values, corner, row_ids: texts.row_ids, column_ids, text_columns: texts.columns })
}

/// Refuses early a file that is on course to be far too large.
fn require_room(so_far: usize, most_bytes: usize, rest: &mut Lines) -> Result<(), ReadError> {
    let bytes = so_far.max((so_far as f64 / rest.share_read()) as usize);
    if so_far > most_bytes || (so_far > BYTES_TO_EXTRAPOLATE && bytes / 2 > most_bytes) {
        return Err(ReadError::TooLarge { bytes });
    }
    Ok(())
}
