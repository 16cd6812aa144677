//! Finds the separator, the header and the id column from a file's first lines.

use std::path::Path;

use super::cells::{Cells, Width};
use super::lines::{Line, Lines};
use super::numbers::{is_missing, resembles_number};
use super::{Options, ReadError};

/// In order of preference: commas also occur inside numbers and names.
const SEPARATORS: [u8; 4] = *b"\t;,|";
const MOST_COLUMNS: usize = 20_000_000;
/// The preview ends once it has both the lines and the bytes of one of these pairs.
const ENOUGH_PREVIEW: [(usize, usize); 3] = [(200, 0), (12, 1 << 18), (3, 1 << 28)];
const MOST_COMMENTS: usize = 100_000;
/// Whether a line holds names is judged on this many cells.
const CELLS_JUDGED: usize = 50;

pub struct Layout {
    pub separator: u8,
    /// One name for each column; "" where the header gives none.
    pub header: Vec<String>,
    /// Those before it are a margin, or row numbers.
    pub first_column: usize,
    pub id_column: usize,
    /// The first rows under the header.
    pub preview: Vec<Line>,
    pub rest: Lines,
}

impl Layout {
    pub fn of(path: &Path, options: &Options) -> Result<Self, ReadError> {
        let mut rest = Lines::open(path, options)?;
        let mut lines = first_lines(&mut rest)?;
        let shape = Shape::best(&lines);
        let start = (0..lines.len()).find(|&at| !shape.is_above_table(&lines, at));
        let preview = lines.split_off(start.ok_or(ReadError::NoTable)? + 1);
        let header_line = lines.last().filter(|_| !preview.is_empty()).ok_or(ReadError::NoTable)?;
        let header = shape.names(header_line, &preview)?;
        let found = first_column(&header, &preview, shape.separator);
        let id_column = options.id_column.filter(|&at| at < header.len()).unwrap_or(found);
        let first_column = found.min(id_column);
        Ok(Self { separator: shape.separator, header, first_column, id_column, preview, rest })
    }
}

fn first_lines(rest: &mut Lines) -> Result<Vec<Line>, ReadError> {
    let (mut lines, mut rows, mut bytes) = (Vec::new(), 0, 0);
    while !ENOUGH_PREVIEW.iter().any(|enough| rows >= enough.0 && bytes >= enough.1)
        && let Some(line) = rest.next_line()?
    {
        if line.text.as_bytes().contains(&0) {
            return Err(ReadError::Encoding { line: line.number });
        }
        rows += usize::from(!line.is_marked_as_comment() || lines.len() > MOST_COMMENTS || bytes > 1 << 28);
        bytes += line.text.len();
        lines.push(line);
    }
    Ok(lines)
}

/// The first lines as one separator splits them.
struct Shape {
    separator: u8,
    widths: Vec<Width>,
    /// The median over the later lines, which titles do not reach.
    usual: Width,
    widest: usize,
}

impl Shape {
    fn of(lines: &[Line], separator: u8) -> Self {
        let widths: Vec<Width> = lines.iter().map(|line| Width::of(&line.text, separator)).collect();
        let rows = lines.iter().zip(&widths).filter(|(line, _)| !line.is_marked_as_comment());
        let rows: Vec<Width> = rows.map(|(_, &width)| width).collect();
        let later = &rows[rows.len() / 2..];
        let median = |count: fn(&Width) -> usize| {
            let mut counts: Vec<usize> = later.iter().map(count).collect();
            counts.sort_unstable();
            counts.get(counts.len() / 2).copied().unwrap_or(0)
        };
        let usual = Width { all: median(|width| width.all), filled: median(|width| width.filled) };
        Self { separator, widths, usual, widest: later.iter().map(|width| width.all).max().unwrap_or(0) }
    }

    /// A less preferred separator must give more even lines, and no fewer cells.
    fn best(lines: &[Line]) -> Self {
        let shapes = || SEPARATORS.into_iter().map(|separator| Self::of(lines, separator));
        let is_better = |next: &Self, best: &Self| {
            next.even_lines() > best.even_lines() && next.usual.all >= best.usual.all
        };
        shapes()
            .filter(|shape| shape.usual.all > 1)
            .reduce(|best, next| if is_better(&next, &best) { next } else { best })
            .or_else(|| Some(Self::of(lines, b' ')).filter(Self::is_spaced_table))
            .or_else(|| shapes().find(|shape| shape.widths.iter().filter(|width| width.all > 1).count() > 1))
            .unwrap_or_else(|| Self::of(lines, b'\t'))
    }

    fn even_lines(&self) -> usize {
        self.widths.iter().filter(|width| width.all == self.usual.all).count()
    }

    /// As against one column of phrases.
    fn is_spaced_table(&self) -> bool {
        let is_even = self.even_lines() == self.widths.len();
        self.usual.filled > 2 || (self.usual.filled == 2 && is_even)
    }

    /// Whether a line is a title or a comment, given that those before it are.
    fn is_above_table(&self, lines: &[Line], at: usize) -> bool {
        if self.cannot_be_header(lines, at) {
            return true;
        }
        let named = Cells::new(&lines[at].text, self.separator).skip(1).filter(|cell| !cell.is_empty());
        let is_plainly_header = !lines[at].is_marked_as_comment()
            && !self.is_prose(lines, at)
            && self.widths[at].filled <= self.widest
            && named.take(MOST_COLUMNS).count() + 1 >= self.usual.filled;
        let mut later = (at + 1..lines.len())
            .filter(|&next| !lines[next].is_marked_as_comment() && !self.cannot_be_header(lines, next));
        !is_plainly_header && later.next().is_some_and(|next| self.holds_names(&lines[next..]))
    }

    fn cannot_be_header(&self, lines: &[Line], at: usize) -> bool {
        let filled = self.widths[at].filled;
        let is_outdone = || {
            let mut comments = (at + 1..lines.len())
                .take(CELLS_JUDGED)
                .take_while(|&next| lines[next].is_marked_as_comment());
            self.widths[at].all < self.usual.all
                && comments.any(|next| self.widths[next].all == self.usual.all)
        };
        let is_comment = || filled == 1 || filled > self.widest || self.is_prose(lines, at) || is_outdone();
        filled + 1 < self.usual.filled || (lines[at].is_marked_as_comment() && is_comment())
    }

    /// Whether a space follows the first separator, unlike in the table.
    fn is_prose(&self, lines: &[Line], at: usize) -> bool {
        let is_spaced = |line: &Line| {
            line.text.split_once(self.separator as char).is_some_and(|(_, rest)| rest.starts_with(' '))
        };
        is_spaced(&lines[at]) && !lines.last().is_some_and(is_spaced)
    }

    /// Whether the first of these lines has, beside its id, no number and nothing that recurs below it.
    fn holds_names(&self, lines: &[Line]) -> bool {
        let cells = |at: usize| Cells::new(&lines[at].text, self.separator).skip(1).take(CELLS_JUDGED);
        let recurs = |at| cells(0).zip(cells(at)).any(|(name, cell)| !name.is_empty() && name == cell);
        lines.len() > 1
            && cells(0).any(|cell| !cell.is_empty())
            && cells(0).all(|cell| cell.is_empty() || !(is_missing(&cell) || resembles_number(&cell)))
            && !(1..lines.len().min(CELLS_JUDGED)).any(recurs)
    }

    fn names(&self, header: &Line, rows: &[Line]) -> Result<Vec<String>, ReadError> {
        let (above, below) = self.widths.split_at(self.widths.len() - rows.len());
        let width = above[above.len() - 1];
        if width.all > MOST_COLUMNS {
            return Err(ReadError::PastLimit { line: header.number, limit: "20,000,000 columns" });
        }
        let fullest = below.iter().map(|width| width.filled).max().unwrap_or(0);
        // R's write.table names every column but the first.
        let is_short = width.all + 1 == self.usual.all && fullest > width.filled;
        let names = Cells::new(&header.text, self.separator).map(String::from);
        let names = is_short.then(String::new).into_iter().chain(names);
        Ok(names.take(fullest.max(width.filled)).collect())
    }
}

/// The first column, past any margin, and past unnamed row numbers that stand before names.
fn first_column(header: &[String], rows: &[Line], separator: u8) -> usize {
    let column =
        |at| rows.iter().map(move |row| Cells::new(&row.text, separator).nth(at).unwrap_or_default());
    let counts_from = |at, first| column(at).zip(first..).all(|(cell, number)| cell.parse() == Ok(number));
    let holds_names = |at| column(at).all(|cell| !is_missing(&cell) && !resembles_number(&cell));
    let is_passed = |at: usize| {
        let is_row_numbers = || (counts_from(at, 0usize) || counts_from(at, 1)) && holds_names(at + 1);
        header[at].is_empty() && (column(at).all(|cell| cell.is_empty()) || is_row_numbers())
    };
    (0..header.len().min(CELLS_JUDGED)).find(|&at| !is_passed(at)).unwrap_or(0)
}
