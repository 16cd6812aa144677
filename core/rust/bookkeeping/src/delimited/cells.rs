//! Splits a line into cells.

use std::borrow::Cow;

use super::numbers::Notation;

/// The cells of one line, unquoted and trimmed.
pub struct Cells<'a> {
    rest: Option<&'a str>,
    separator: u8,
}

impl<'a> Cells<'a> {
    pub fn new(line: &'a str, separator: u8) -> Self {
        Self { rest: Some(line), separator }
    }

    /// Fills `values` for as long as the cells are bare numbers, as nearly all cells of a matrix are.
    /// Returns how many it took.
    pub fn take_bare_numbers(&mut self, values: &mut [f64], notation: Notation) -> usize {
        let Some(rest) = self.rest else { return 0 };
        let (bytes, mut start, mut taken) = (rest.as_bytes(), 0, 0);
        while taken < values.len()
            && let Some((value, length)) = bytes.get(start..).and_then(|cell| notation.leading_number(cell))
            && bytes.get(start + length).is_none_or(|&byte| byte == self.separator)
        {
            values[taken] = value;
            (start, taken) = (start + length + 1, taken + 1);
        }
        self.rest = rest.get(start..);
        taken
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest?.trim_start_matches(' ');
        let quoted = rest.starts_with('"');
        let mut inside = false;
        let end = rest.bytes().position(|byte| {
            inside ^= quoted && byte == b'"';
            byte == self.separator && !inside
        });
        self.rest = end.map(|end| &rest[end + 1..]);
        let cell = trimmed(&rest[..end.unwrap_or(rest.len())]);
        Some(match cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
            Some(inner) if inner.contains('"') => unguarded(trimmed(inner)).replace("\"\"", "\"").into(),
            Some(inner) => unguarded(trimmed(inner)).into(),
            None => unguarded(cell).into(),
        })
    }
}

/// Without the spaces around it, the invisible ones too.
fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{200b}' | '\u{feff}'))
}

/// Without the apostrophe that keeps a spreadsheet from running it as a formula.
fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '@', '+', '-'])).unwrap_or(cell)
}

/// How many cells a line has.
#[derive(Clone, Copy, Default)]
pub struct Width {
    pub all: usize,
    /// Up to the last cell that is not empty.
    pub filled: usize,
}

impl Width {
    pub fn of(line: &str, separator: u8) -> Self {
        let (mut width, mut cells) = (Self::default(), Cells::new(line, separator));
        // Past the last quotation mark it is enough to count separators, which is far quicker.
        let plain = match separator {
            b' ' => 0,
            _ => memchr::memrchr(b'"', line.as_bytes()).map_or(line.len(), |at| line.len() - at - 1),
        };
        while let Some(rest) = cells.rest {
            if rest.len() <= plain {
                let count = |text: &str| 1 + memchr::memchr_iter(separator, text.as_bytes()).count();
                let filled = rest.trim_end_matches([separator as char, ' ']);
                return Self {
                    all: width.all + count(rest),
                    filled: if filled.is_empty() { width.filled } else { width.all + count(filled) },
                };
            }
            width.all += 1;
            if cells.next().is_some_and(|cell| !cell.is_empty()) {
                width.filled = width.all;
            }
        }
        width
    }
}
