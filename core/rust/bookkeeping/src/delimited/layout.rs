//! Finds the separator and the header from a file's first lines.

use std::path::Path;

use super::ReadError;
use super::cells::Cells;
use super::lines::{Line, Lines};

/// In order of preference: commas also occur inside numbers and names.
const SEPARATORS: [u8; 4] = *b"\t;, ";
const PREVIEW_LINES: usize = 200;
const PREVIEW_BYTES: usize = 1 << 22;
/// However long they are, this many lines are looked at.
const FEWEST_PREVIEW_LINES: usize = 8;

pub struct Layout {
    pub separator: u8,
    /// One name for each column, also where the header leaves the first one out.
    pub header: Vec<String>,
    /// The first rows under the header.
    pub preview: Vec<Line>,
    pub rest: Lines,
}

impl Layout {
    pub fn of(path: &Path) -> Result<Self, ReadError> {
        let mut rest = Lines::open(path)?;
        let (mut lines, mut bytes) = (Vec::new(), 0);
        while lines.len() < FEWEST_PREVIEW_LINES || (lines.len() < PREVIEW_LINES && bytes < PREVIEW_BYTES) {
            let Some(line) = rest.next().transpose()? else { break };
            bytes += line.text.len();
            lines.push(line);
        }
        let (separator, width) = SEPARATORS
            .into_iter()
            .map(|separator| (separator, usual_width(&lines, separator)))
            .find(|&(_, width)| width > 1)
            .ok_or(ReadError::NoTable)?;
        let start = lines.iter().position(|line| is_header(line, separator, width));
        let preview = lines.split_off(start.ok_or(ReadError::NoTable)? + 1);
        let last = lines.last().filter(|_| !preview.is_empty()).ok_or(ReadError::NoTable)?;
        let mut header = filled_cells(last, separator);
        // R's write.table names every column but the first.
        if header.len() + 1 == usual_width(&preview, separator) {
            header.insert(0, String::new());
        }
        Ok(Self { separator, header, preview, rest })
    }
}

/// A line's cells, without the empty ones that trailing separators leave.
pub fn filled_cells(line: &Line, separator: u8) -> Vec<String> {
    let mut cells: Vec<String> = Cells::new(&line.text, separator).map(String::from).collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

/// The median width of the later lines, which titles and comments do not reach.
fn usual_width(lines: &[Line], separator: u8) -> usize {
    let later = &lines[lines.len() / 2..];
    let mut widths: Vec<usize> = later.iter().map(|line| filled_cells(line, separator).len()).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

fn is_header(line: &Line, separator: u8, width: usize) -> bool {
    let cells = filled_cells(line, separator).len();
    !line.text.starts_with("# ") && cells > 1 && cells + 1 >= width
}
