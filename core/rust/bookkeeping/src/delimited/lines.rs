//! The lines of a file, whatever its compression, byte-order mark and line ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::ReadError;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER: usize = 1 << 18;

#[derive(Clone, Default)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

pub struct Lines {
    source: BufReader<Box<dyn Read>>,
    number: usize,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let mut file = BufReader::new(File::open(path).map_err(ReadError::Open)?);
        let bytes: Box<dyn Read> = match file.fill_buf().map_err(ReadError::Open)? {
            start if start.starts_with(&GZIP_MAGIC) => Box::new(MultiGzDecoder::new(file)),
            _ => Box::new(file),
        };
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(bytes);
        Ok(Self { source: BufReader::with_capacity(BUFFER, Box::new(text)), number: 0 })
    }

    /// Reads up to the next line end; false at the end of the file.
    fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!line.is_empty());
            }
            let Some(end) = memchr::memchr2(b'\n', b'\r', buffer) else {
                line.extend_from_slice(buffer);
                let length = buffer.len();
                self.source.consume(length);
                continue;
            };
            line.extend_from_slice(&buffer[..end]);
            let carriage_return = buffer[end] == b'\r';
            self.source.consume(end + 1);
            if carriage_return && self.source.fill_buf()?.first() == Some(&b'\n') {
                self.source.consume(1);
            }
            return Ok(true);
        }
    }
}

impl Iterator for Lines {
    type Item = Result<Line, ReadError>;

    /// The next line that holds more than separators and spaces.
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.number += 1;
            let (mut bytes, number) = (Vec::new(), self.number);
            return Some(match self.read_line(&mut bytes) {
                Ok(false) => return None,
                Ok(true) if bytes.iter().all(|byte| b" \t,;\"".contains(byte)) => continue,
                Ok(true) => String::from_utf8(bytes)
                    .map(|text| Line { number, text })
                    .map_err(|_| ReadError::Encoding { line: number }),
                Err(cause) => Err(ReadError::Damaged { line: number, cause }),
            });
        }
    }
}
