//! Reads delimited text, plain or gzipped: numeric matrices, and small tables of text.

mod cells;
mod layout;
mod lines;
mod matrix;
mod table;

pub use matrix::{Matrix, read_matrix};
pub use table::{Table, read_table};

/// What is wrong with a file, and where. Lines and columns count from one.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot be opened: {0}")]
    Open(std::io::Error),
    #[error("line {line}: the file is damaged or cut short ({cause}). Copy or download it again.")]
    Damaged { line: usize, cause: std::io::Error },
    #[error("line {line} is not UTF-8 text. Save the file as \"CSV UTF-8\".")]
    Encoding { line: usize },
    #[error("holds no table: it needs a header and rows, separated by tabs, commas or semicolons.")]
    NoTable,
    #[error("line {line} has {found} cells where {expected} are expected. Complete or remove the row.")]
    RowLength { line: usize, found: usize, expected: usize },
    #[error(
        "line {line}, column {column} ({name}): {text:?} is not a finite number. \
         Correct it, or write NA for a missing value."
    )]
    NotANumber { line: usize, column: usize, name: String, text: String },
}
