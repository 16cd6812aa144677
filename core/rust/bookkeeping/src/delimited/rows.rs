//! Turns lines into rows of numbers, and tallies the cells that are not numbers.

use std::collections::BTreeMap;

use super::ReadError;
use super::cells::{Cells, Width};
use super::layout::Layout;
use super::lines::Line;
use super::numbers::{Notation, is_missing, resembles_number};

/// What a cell of text takes in memory besides its letters, here and in Python.
const BYTES_PER_CELL: usize = 16;

/// The cells of one column that are neither numbers nor missing. The caller decides whether they
/// are faults, or whether the column is an annotation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextColumn {
    /// The first such cell's line and column in the file.
    pub line: usize,
    pub column: usize,
    /// Their rows, and their texts, each ended by a zero byte.
    pub rows: Vec<usize>,
    pub cells: String,
    /// How many of them are words, and how many are numbers in a form that is not read.
    pub words: usize,
    pub odd_numbers: usize,
}

/// What rows give besides their numbers.
#[derive(Default)]
pub struct Texts {
    pub row_ids: Vec<String>,
    /// By the column's place among the values.
    pub columns: BTreeMap<usize, TextColumn>,
    /// The memory that those take.
    pub bytes: usize,
}

impl Texts {
    pub fn append(&mut self, later: Self) {
        for (at, part) in later.columns {
            let column = self.columns.entry(at).or_insert_with(|| TextColumn::at(part.line, part.column));
            column.rows.extend(part.rows.iter().map(|row| row + self.row_ids.len()));
            column.cells += &part.cells;
            column.words += part.words;
            column.odd_numbers += part.odd_numbers;
        }
        self.row_ids.extend(later.row_ids);
        self.bytes += later.bytes;
    }

    /// Keeps a cell of the row that is being read.
    fn keep(&mut self, at: usize, line: usize, column: usize, cell: &str) {
        let kept = self.columns.entry(at).or_insert_with(|| TextColumn::at(line, column));
        let is_odd_number = resembles_number(cell) || cell.parse::<f64>().is_ok();
        kept.rows.push(self.row_ids.len());
        kept.cells.extend(cell.split('\0').chain(["\0"]));
        kept.words += usize::from(!is_odd_number);
        kept.odd_numbers += usize::from(is_odd_number);
        self.bytes += cell.len() + BYTES_PER_CELL;
    }
}

impl TextColumn {
    fn at(line: usize, column: usize) -> Self {
        Self { line, column, ..Self::default() }
    }
}

pub struct RowReader<'a> {
    separator: u8,
    notation: Notation,
    missing: &'a [String],
    first_column: usize,
    id_column: usize,
    /// A row needs a cell for each column up to the last that has a name.
    required: usize,
    /// The values in a row.
    pub width: usize,
}

impl<'a> RowReader<'a> {
    pub fn of(layout: &Layout, missing: &'a [String]) -> Result<Self, ReadError> {
        let Layout { separator, first_column, id_column, ref header, .. } = *layout;
        let required = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let width = header.len().checked_sub(first_column + 1).filter(|&width| width > 0);
        let width = width.ok_or(ReadError::NoTable)?;
        Ok(Self {
            separator,
            notation: Notation::of(layout)?,
            missing,
            first_column,
            id_column,
            required,
            width,
        })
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
        cells.by_ref().take(self.first_column).for_each(drop);
        let before_id = self.id_column - self.first_column;
        self.fill(&mut row[..before_id], 0, &mut cells, line, texts)?;
        let id = cells.next().unwrap_or_default();
        self.refuse_swallowed_rows(line, &id)?;
        self.fill(row, before_id, &mut cells, line, texts)?;
        texts.row_ids.push(id.into_owned());
        if cells.all(|cell| cell.is_empty()) { Ok(()) } else { Err(self.wrong_length(line)) }
    }

    /// Fills `row` from the place `at` on.
    fn fill(
        &self,
        row: &mut [f64],
        mut at: usize,
        cells: &mut Cells,
        line: &Line,
        texts: &mut Texts,
    ) -> Result<(), ReadError> {
        at += cells.take_bare_numbers(&mut row[at..], self.notation);
        while at < row.len() {
            let column = self.first_column + at + 1 + usize::from(self.first_column + at >= self.id_column);
            let cell = cells.next().or((column > self.required).then(Default::default));
            let cell = cell.ok_or_else(|| self.wrong_length(line))?;
            let is_gap = is_missing(&cell) || self.missing.iter().any(|word| cell.eq_ignore_ascii_case(word));
            let value = if is_gap { Some(f64::NAN) } else { self.notation.number(&cell) };
            if value.is_none() {
                self.refuse_swallowed_rows(line, &cell)?;
                texts.keep(at, line.number, column, &cell);
            }
            row[at] = value.unwrap_or(f64::NAN);
            at += 1 + cells.take_bare_numbers(&mut row[at + 1..], self.notation);
        }
        Ok(())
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
