//! The lines of a file, whatever its compression, byte-order mark and line ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::{Options, ReadError};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER: usize = 1 << 18;
const LONGEST_LINE: usize = 250_000_000;
const MOST_EMPTY_LINES: usize = 5_000_000;
const MOST_LINES_IN_A_ROW: usize = 1_000;
/// A file may unpack to the larger of this many bytes and this many times its size.
const UNPACKED_BYTES: u64 = 1_000_000_000;
const UNPACKED_RATIO: u64 = 500;

/// A row of the file, which is several lines if a quoted cell holds line breaks.
pub struct Line {
    pub number: usize,
    pub text: String,
}

impl Line {
    /// Headers and ids can begin with these marks too, so a line's width has the last word.
    pub fn is_marked_as_comment(&self) -> bool {
        self.text.trim_start_matches('"').starts_with(['#', '!'])
    }
}

pub struct Lines {
    source: BufReader<Box<dyn Read + Send + Sync>>,
    /// Shares its position with `source`.
    file: File,
    size: u64,
    unpacked: u64,
    number: usize,
    empty: usize,
    /// The numbers of the lines that are passed over under the header.
    passed: Range<usize>,
}

impl Lines {
    /// The lines that `options` do not pass over.
    pub fn open(path: &Path, options: &Options) -> Result<Self, ReadError> {
        let mut lines = Self::unpacking(path).map_err(ReadError::Open)?;
        while lines.number < options.skipped_lines && lines.append_line(&mut Vec::new())? {}
        let first = options.skipped_lines + 2;
        lines.passed = first..first + options.lines_under_header;
        Ok(lines)
    }

    fn unpacking(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut packed = BufReader::new(file.try_clone()?);
        let bytes: Box<dyn Read + Send + Sync> = match packed.fill_buf()? {
            start if start.starts_with(&GZIP_MAGIC) => Box::new(MultiGzDecoder::new(packed)),
            _ => Box::new(packed),
        };
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(bytes);
        let source = BufReader::with_capacity(BUFFER, Box::new(text) as Box<dyn Read + Send + Sync>);
        Ok(Self {
            source,
            size: file.metadata()?.len(),
            file,
            unpacked: 0,
            number: 0,
            empty: 0,
            passed: 0..0,
        })
    }

    /// How much of the file has been read, from 0 to 1.
    pub fn share_read(&mut self) -> f64 {
        self.file.stream_position().map_or(1.0, |position| position as f64 / self.size as f64)
    }

    /// The next lines, up to the one that brings their text to `bytes`.
    pub fn batch(&mut self, bytes: usize) -> Result<Vec<Line>, ReadError> {
        let (mut lines, mut length) = (Vec::new(), 0);
        while length < bytes
            && let Some(line) = self.next_line()?
        {
            length += line.text.len();
            lines.push(line);
        }
        Ok(lines)
    }

    /// The next row that holds more than separators and spaces.
    pub fn next_line(&mut self) -> Result<Option<Line>, ReadError> {
        let mut bytes = Vec::new();
        while self.append_line(&mut bytes)? {
            let number = self.number;
            self.close_quotes(&mut bytes)?;
            if !self.passed.contains(&number) && !bytes.iter().all(|byte| b" \t,;|\"\x1a".contains(byte)) {
                let text = String::from_utf8(bytes).map_err(|_| ReadError::Encoding { line: number })?;
                return Ok(Some(Line { number, text }));
            }
            bytes.clear();
            self.empty += 1;
            self.within(self.empty <= MOST_EMPTY_LINES, "5,000,000 empty lines")?;
        }
        Ok(None)
    }

    fn close_quotes(&mut self, bytes: &mut Vec<u8>) -> Result<(), ReadError> {
        let (line, mut start, mut inside) = (self.number, 0, false);
        while !bytes.starts_with(b"#") && ends_inside_quotes(&bytes[start..], inside) {
            bytes.push(b'\n');
            (start, inside) = (bytes.len(), true);
            if self.number - line >= MOST_LINES_IN_A_ROW || !self.append_line(bytes)? {
                return Err(ReadError::OpenQuote { line });
            }
        }
        Ok(())
    }

    /// Reads up to the next line end; false at the end of the file.
    pub fn append_line(&mut self, line: &mut Vec<u8>) -> Result<bool, ReadError> {
        self.number += 1;
        let start = line.len();
        loop {
            let buffer = self.buffer()?;
            if buffer.is_empty() {
                return Ok(line.len() > start);
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            let (line_end, used) = (end.map(|end| buffer[end]), end.map_or(buffer.len(), |end| end + 1));
            self.source.consume(used);
            self.unpacked += used as u64;
            self.within(line.len() <= LONGEST_LINE, "250 MB in a line")?;
            let most_unpacked = UNPACKED_BYTES.max(UNPACKED_RATIO * self.size);
            self.within(self.unpacked <= most_unpacked, "1 GB unpacked, or 500 times the file's size")?;
            if line_end == Some(b'\r') && self.buffer()?.starts_with(b"\n") {
                self.source.consume(1);
            }
            if line_end.is_some() {
                return Ok(true);
            }
        }
    }

    fn buffer(&mut self) -> Result<&[u8], ReadError> {
        self.source.fill_buf().map_err(|cause| ReadError::Damaged { line: self.number, cause })
    }

    fn within(&self, holds: bool, limit: &'static str) -> Result<(), ReadError> {
        holds.then_some(()).ok_or(ReadError::PastLimit { line: self.number, limit })
    }
}

/// A quotation mark opens only at the start of a cell, or straight after one that closed.
fn ends_inside_quotes(line: &[u8], mut inside: bool) -> bool {
    let mut after_closing = 0;
    for at in memchr::memchr_iter(b'"', line) {
        if inside {
            (inside, after_closing) = (false, at + 1);
        } else {
            inside = at == after_closing || b"\t,;|".contains(&line[at - 1]);
        }
    }
    inside
}
