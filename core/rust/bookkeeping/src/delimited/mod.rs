//! Reads delimited text, plain or gzipped: numeric matrices, and small tables of text.

mod cells;
mod layout;
mod lines;
mod matrix;
mod numbers;
mod rows;
mod table;

pub use lines::Lines;
pub use matrix::{Matrix, read_matrix};
pub use rows::TextColumn;
pub use table::{Table, read_head, read_table};

/// What a format or the user knows of a table.
#[derive(Default)]
pub struct Options {
    /// How many lines stand before it.
    pub skipped_lines: usize,
    /// How many lines under its header are not rows. If any, the header is its first line.
    pub lines_under_header: usize,
    /// The column of row ids, if it is not to be found by itself.
    pub id_column: Option<usize>,
    /// Words for a missing value, besides the usual ones.
    pub missing: Vec<String>,
}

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
    #[error("line {line} has {found} cells where {expected} are expected. Correct or remove the row.")]
    RowLength { line: usize, found: usize, expected: usize },
    #[error("line {line} opens a quotation mark that it does not close. Close or remove it.")]
    OpenQuote { line: usize },
    #[error(
        "line {line}, column {column}: the mark in {text:?} may be a decimal mark or may separate thousands. \
         Save the numbers with a decimal point and no thousands separator."
    )]
    Thousands { line: usize, column: usize, text: String },
    #[error("line {line} is past the limit of {limit}. Is this the right file?")]
    PastLimit { line: usize, limit: &'static str },
    #[error("needs about {bytes} bytes of memory")]
    TooLarge { bytes: usize },
}
