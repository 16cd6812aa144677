//! Seeded matrices, written in any of the ways that the reader accepts.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs, process, thread};

use fastrand::Rng;
use flate2::Compression;
use flate2::write::GzEncoder;

const ODD_IDS: [&str; 8] = ["001", "1.10", "nan", "β-actin", "a, b", "x;y", "5\" probe", "two words"];

pub struct Example {
    pub row_ids: Vec<String>,
    pub column_ids: Vec<String>,
    pub values: Vec<f64>,
}

impl Example {
    pub fn random(rng: &mut Rng, rows: usize, columns: usize) -> Self {
        let mut ids = |prefix: &str, count: usize| -> Vec<String> {
            let odd = |at: usize| ODD_IDS.get(at).map(|id| id.to_string());
            (0..count).map(|at| odd(rng.usize(..40)).unwrap_or(format!("{prefix}{at}"))).collect()
        };
        let (row_ids, column_ids) = (ids("g", rows), ids("s", columns));
        let mut values: Vec<f64> = (0..rows * columns).map(|_| random_value(rng)).collect();
        // Leaves no doubt about the decimal mark.
        values[0] = 0.25;
        Self { row_ids, column_ids, values }
    }

    pub fn written(&self, rng: &mut Rng) -> Vec<u8> {
        let (separator, mark) =
            [("\t", "."), (",", "."), (";", "."), (";", ","), ("\t", ",")][rng.usize(..5)];
        let (quotes_all, missing) = (rng.bool(), ["NA", "", "NaN"][rng.usize(..3)]);
        let quoted = |id: &String| match quotes_all || id.contains(separator) {
            true => format!("\"{}\"", id.replace('"', "\"\"")),
            false => id.clone(),
        };
        let number = |value: &f64| match value.is_nan() {
            true => missing.to_string(),
            false => format!("{value:?}").replace('.', mark),
        };
        let header = self.column_ids.iter().map(quoted).collect::<Vec<_>>().join(separator);
        let mut lines = vec![format!("{}{separator}{header}", ["gene", ""][rng.usize(..2)])];
        for (id, row) in self.row_ids.iter().zip(self.values.chunks(self.column_ids.len())) {
            lines.push(format!(
                "{}{separator}{}",
                quoted(id),
                row.iter().map(number).collect::<Vec<_>>().join(separator)
            ));
            lines.extend((rng.usize(..20) == 0).then(String::new));
        }
        let above = ["", "\u{feff}", "# a comment\n"][rng.usize(..3)];
        let text = format!("{above}{}", lines.join(["\n", "\r\n", "\r"][rng.usize(..3)]));
        if rng.usize(..4) > 0 {
            return text.into_bytes();
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(text.as_bytes()).unwrap();
        packed.finish().unwrap()
    }
}

fn random_value(rng: &mut Rng) -> f64 {
    match rng.usize(..12) {
        0 => f64::NAN,
        1 => rng.i32(..).into(),
        2 => Some(f64::from_bits(rng.u64(..))).filter(|value| value.is_finite()).unwrap_or(-0.0),
        3 => rng.f64(),
        _ => rng.i64(-999_999_999_999_999..999_999_999_999_999) as f64 / 10f64.powi(rng.i32(0..16)),
    }
}

/// A file that is removed when it is dropped, unless a test has failed on it.
pub struct Saved(pub PathBuf);

impl Saved {
    pub fn new(bytes: &[u8]) -> Self {
        let path = env::temp_dir().join(format!("widefold-{}-{:?}", process::id(), thread::current().id()));
        fs::write(&path, bytes).unwrap();
        Self(path)
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        match thread::panicking() {
            true => eprintln!("The input is kept in {}", self.0.display()),
            false => fs::remove_file(&self.0).unwrap(),
        }
    }
}
