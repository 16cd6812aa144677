//! Splits a line into cells, and reads a cell as a number.

use std::borrow::Cow;

const MISSING: [&str; 7] = ["", "NA", "NaN", "N/A", "#N/A", "null", "."];

/// The cells of one line, unquoted and trimmed.
pub struct Cells<'a> {
    rest: Option<&'a str>,
    separator: u8,
}

impl<'a> Cells<'a> {
    pub fn new(line: &'a str, separator: u8) -> Self {
        Self { rest: Some(line), separator }
    }

    /// Takes the next cell if it is a bare finite number, as nearly all cells of a matrix are.
    #[inline]
    pub fn next_bare_number(&mut self) -> Option<f64> {
        let rest = self.rest?;
        let (value, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
        let ends_cell = rest.as_bytes().get(length).is_none_or(|&byte| byte == self.separator);
        (ends_cell && value.is_finite()).then(|| {
            self.rest = rest.get(length + 1..);
            value
        })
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
        let cell = rest[..end.unwrap_or(rest.len())].trim();
        Some(match cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
            Some(inner) if inner.contains('"') => inner.trim().replace("\"\"", "\"").into(),
            Some(inner) => inner.trim().into(),
            None => cell.into(),
        })
    }
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

pub fn number(cell: &str, decimal_comma: bool) -> Option<f64> {
    match decimal_comma {
        // Beside decimal commas a point may mark thousands, so it is not guessed at.
        true if cell.contains('.') => None,
        true => fast_float2::parse(cell.replace(',', ".")).ok(),
        false => fast_float2::parse(cell).ok(),
    }
}
