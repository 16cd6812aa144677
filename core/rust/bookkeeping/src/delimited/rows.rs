//! Turns lines into rows of numbers, and tallies the cells that are not numbers.

use std::collections::BTreeMap;

use super::ReadError;
use super::cells::{Cells, Width};
use super::layout::Layout;
use super::lines::Line;
use super::numbers::{Notation, is_missing, resembles_number};

const LONGEST_EXCERPT: usize = 40;

/// The cells of one column that are neither numbers nor missing. The caller decides whether they
/// are faults, or whether the column is an annotation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextColumn {
    /// The first such cell's line, column in the file, and text.
    pub line: usize,
    pub column: usize,
    pub text: String,
    /// How many of them are words, and how many are numbers in a form that is not read.
    pub words: usize,
    pub odd_numbers: usize,
    /// Whether they differ from each other.
    pub varied: bool,
}

/// What rows give besides their numbers.
#[derive(Default)]
pub struct Texts {
    pub row_ids: Vec<String>,
    /// By the column's place among the values.
    pub columns: BTreeMap<usize, TextColumn>,
}

impl Texts {
    pub fn append(&mut self, later: Self) {
        self.row_ids.extend(later.row_ids);
        later.columns.into_iter().for_each(|(at, column)| self.tally(at, column));
    }

    fn tally(&mut self, at: usize, later: TextColumn) {
        let Some(column) = self.columns.get_mut(&at) else { return drop(self.columns.insert(at, later)) };
        column.words += later.words;
        column.odd_numbers += later.odd_numbers;
        column.varied |= later.varied || later.text != column.text;
    }
}

pub struct RowReader {
    separator: u8,
    notation: Notation,
    id_column: usize,
    /// A row needs a cell for each column up to the last that has a name.
    required: usize,
    /// The values in a row.
    pub width: usize,
}

impl RowReader {
    pub fn of(layout: &Layout) -> Result<Self, ReadError> {
        let Layout { separator, id_column, ref header, .. } = *layout;
        let required = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let width = header.len().checked_sub(id_column + 1).filter(|&width| width > 0);
        let width = width.ok_or(ReadError::NoTable)?;
        Ok(Self { separator, notation: Notation::of(layout)?, id_column, required, width })
    }

    /// Whether a line is a row, and not a comment. One that is too short is refused here,
    /// before any memory is set aside for it.
    pub fn is_row(&self, line: &Line) -> Result<bool, ReadError> {
        let width = || Width::of(&line.text, self.separator);
        if line.is_marked_as_comment() && (width().all < self.required || width().filled == 1) {
            return Ok(false);
        }
        if line.text.len() + 1 < self.required { Err(self.wrong_length(line)) } else { Ok(true) }
    }

    pub fn read(&self, lines: &[Line], values: &mut [f64]) -> Result<Texts, ReadError> {
        let mut texts = Texts::default();
        for (line, row) in lines.iter().zip(values.chunks_mut(self.width)) {
            self.read_row(line, row, &mut texts)?;
        }
        Ok(texts)
    }

    fn read_row(&self, line: &Line, row: &mut [f64], texts: &mut Texts) -> Result<(), ReadError> {
        let mut cells = Cells::new(&line.text, self.separator);
        let id = cells.nth(self.id_column).unwrap_or_default();
        self.refuse_swallowed_rows(line, &id)?;
        texts.row_ids.push(id.into_owned());
        let mut at = cells.take_bare_numbers(row, self.notation);
        while at < row.len() {
            let column = self.id_column + at + 2;
            let cell = cells.next().or((column > self.required).then(Default::default));
            let cell = cell.ok_or_else(|| self.wrong_length(line))?;
            let value = if is_missing(&cell) { Some(f64::NAN) } else { self.notation.number(&cell) };
            if value.is_none() {
                self.refuse_swallowed_rows(line, &cell)?;
                texts.tally(at, text_cell(line, column, &cell));
            }
            row[at] = value.unwrap_or(f64::NAN);
            at += 1 + cells.take_bare_numbers(&mut row[at + 1..], self.notation);
        }
        if cells.all(|cell| cell.is_empty()) { Ok(()) } else { Err(self.wrong_length(line)) }
    }

    /// Two stray quotation marks would make one cell of all the rows between them.
    fn refuse_swallowed_rows(&self, line: &Line, cell: &str) -> Result<(), ReadError> {
        let swallows = cell.contains('\n') && cell.matches(self.separator as char).count() >= self.width;
        if swallows { Err(ReadError::OpenQuote { line: line.number }) } else { Ok(()) }
    }

    fn wrong_length(&self, line: &Line) -> ReadError {
        let width = Width::of(&line.text, self.separator);
        let found = if width.all < self.required { width.all } else { width.filled };
        ReadError::RowLength { line: line.number, found, expected: self.required }
    }
}

fn text_cell(line: &Line, column: usize, cell: &str) -> TextColumn {
    let is_odd_number = resembles_number(cell) || cell.parse::<f64>().is_ok();
    TextColumn {
        line: line.number,
        column,
        text: cell.chars().take(LONGEST_EXCERPT).collect(),
        words: usize::from(!is_odd_number),
        odd_numbers: usize::from(is_odd_number),
        varied: false,
    }
}
