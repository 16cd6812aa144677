//! How a file writes its numbers.

use std::collections::HashSet;

use super::ReadError;
use super::cells::Cells;
use super::layout::Layout;

const MISSING: [&str; 8] = ["", "NA", "NaN", "N/A", "#N/A", "<NA>", "null", "."];
/// The notation is judged on this many cells of each of the first lines.
const CELLS_JUDGED: usize = 500;
/// Whole numbers of up to this many digits are exact in an f64, so dividing two rounds correctly.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// These separate thousands and nothing else.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy)]
pub struct Notation {
    /// The decimal mark, unless the first lines hold only whole numbers.
    mark: Option<char>,
    /// Whether the first lines show that thousands are marked, so that 1,234 is not in doubt.
    grouped: bool,
}

impl Notation {
    /// The decimal mark that most cells of the first lines show beyond doubt.
    pub fn of(layout: &Layout) -> Result<Self, ReadError> {
        let (mut sure, mut doubtful, mut has_small_whole) = (Vec::new(), Vec::new(), HashSet::new());
        for line in &layout.preview {
            let cells = Cells::new(&line.text, layout.separator).zip(1..).take(CELLS_JUDGED);
            for (cell, column) in
                cells.skip(layout.first_column).filter(|(_, at)| *at != layout.id_column + 1)
            {
                let reads_with = |mark| Self { mark: Some(mark), grouped: true }.number(&cell).is_some();
                match (reads_with('.'), reads_with(',')) {
                    (false, false) => {}
                    (true, false) => sure.push(('.', cell.contains(','))),
                    (false, true) => sure.push((',', cell.contains('.'))),
                    _ if cell.contains(['.', ',']) => doubtful.push((line.number, column, cell)),
                    _ => has_small_whole.extend((cell.len() <= 3 && cell != "0").then_some(column)),
                }
            }
        }
        if !sure.is_empty() {
            let commas = sure.iter().filter(|(mark, _)| *mark == ',').count();
            let mark = if 2 * commas > sure.len() { ',' } else { '.' };
            return Ok(Self { mark: Some(mark), grouped: sure.contains(&(mark, true)) });
        }
        let Some((line, column, cell)) = doubtful.first() else {
            // Semicolons go with decimal commas, so that a later 1.234 is not taken on trust.
            return Ok(Self { mark: (layout.separator == b';').then_some(','), grouped: false });
        };
        let mark = if cell.contains(',') { ',' } else { '.' };
        // 1.234 beside 987 is how counts look with thousands marked; fixed decimals would give 987.000.
        let is_beside_whole = doubtful.iter().any(|(_, column, _)| has_small_whole.contains(column));
        if is_beside_whole || (mark == ',' && layout.separator != b';') {
            return Err(ReadError::Thousands { line: *line, column: *column, text: cell.to_string() });
        }
        Ok(Self { mark: Some(mark), grouped: false })
    }

    /// The finite number that `bytes` begin with, and its length. May give up on an unusual one.
    #[inline(always)]
    pub fn leading_number(self, bytes: &[u8]) -> Option<(f64, usize)> {
        match self.mark {
            Some(',') => short_decimal(bytes, b','),
            _ => short_decimal(bytes, b'.').or_else(|| {
                fast_float2::parse_partial::<f64, _>(bytes).ok().filter(|(value, _)| value.is_finite())
            }),
        }
    }

    /// A whole cell as a finite number.
    pub fn number(self, cell: &str) -> Option<f64> {
        if cell.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            return None;
        }
        let mark = self.mark.unwrap_or(if cell.contains(',') && !is_grouped(cell, ',') { ',' } else { '.' });
        let other = if mark == ',' { '.' } else { ',' };
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let mut plain = cell.replace('−', "-");
        if let Some(group_mark) =
            whole.chars().find(|&letter| letter == other || GROUP_MARKS.contains(&letter))
        {
            let is_in_doubt = group_mark == other && !self.grouped && fraction.is_empty();
            (is_grouped(whole, group_mark) && !is_in_doubt).then_some(())?;
            plain = plain.replacen(group_mark, "", whole.matches(group_mark).count());
        }
        let value: f64 = fast_float2::parse(plain.replace(mark, ".")).ok()?;
        (value.is_finite() && !fraction.contains(other)).then_some(value)
    }
}

/// A number of few digits and no exponent.
#[inline(always)]
fn short_decimal(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    let mut whole = 0u64;
    let mut take_digits = |mut at: usize| {
        while let Some(digit) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)
        {
            whole = whole.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        at
    };
    let start = usize::from(*bytes.first()? == b'-');
    let point = take_digits(start);
    let end = if bytes.get(point) == Some(&mark) { take_digits(point + 1) } else { point };
    let decimals = (end - point).saturating_sub(1);
    let is_short = (1..=EXACT_DIGITS).contains(&(point - start + decimals));
    (is_short && !matches!(bytes.get(end), Some(b'e' | b'E'))).then(|| {
        // Setting the sign bit spares a branch that the processor cannot predict.
        let magnitude = whole as i64 as f64 / POWERS_OF_TEN[decimals];
        (f64::from_bits(magnitude.to_bits() | (start as u64) << 63), end)
    })
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// Whether a person would call the cell a number: 1.5e-3, but also 1,234.5, 12% and <0.01.
pub fn resembles_number(cell: &str) -> bool {
    let body = cell.trim_start_matches(|letter| "+-−<>$€£( ".contains(letter));
    let (digits, exponent) = body.split_once(['e', 'E']).unwrap_or((body, "0"));
    digits.contains(|letter: char| letter.is_ascii_digit())
        && digits
            .chars()
            .all(|letter| letter.is_ascii_digit() || ".,'’%$€£)- \u{a0}\u{202f}".contains(letter))
        && !digits.trim_end_matches('-').contains('-')
        && exponent.parse::<i32>().is_ok()
}

/// Whether `mark` stands where it would if it separated thousands.
fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.trim_start_matches(['-', '−', '+']).split(mark);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
}
