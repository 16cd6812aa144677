//! Seeded properties of the reader. `FUZZ_ROUNDS=1000000 cargo test --release` fuzzes for longer.

mod support;

use fastrand::Rng;
use support::{Example, Saved};
use widefold_bookkeeping::delimited::{Options, ReadError, read_matrix, read_table};

const ANY_SIZE: usize = usize::MAX;
const INSERTIONS: [&str; 20] = [
    "\t",
    ",",
    ";",
    " ",
    "|",
    "\"",
    "\"\"",
    "\n",
    "\r",
    "#",
    "!",
    "-",
    ".",
    "e",
    "1e999",
    "NA",
    "é",
    "−",
    "\0",
    "99999999999999999999",
];

fn assert_read_back(example: &Example, rng: &mut Rng) {
    let file = Saved::new(&example.written(rng));
    let matrix = read_matrix(&file.0, &Options::default(), ANY_SIZE).unwrap();
    let bits = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    assert_eq!(matrix.column_ids, example.column_ids);
    assert_eq!(matrix.row_ids, example.row_ids);
    assert_eq!(bits(&matrix.values), bits(&example.values));
    assert!(matrix.text_columns.is_empty());
    assert_eq!(read_table(&file.0).unwrap().rows.len(), example.row_ids.len());
}

#[test]
fn a_matrix_is_read_back_bit_for_bit() {
    for seed in 0..3_000 {
        let mut rng = Rng::with_seed(seed);
        let (rows, columns) = (rng.usize(1..30), rng.usize(1..12));
        assert_read_back(&Example::random(&mut rng, rows, columns), &mut rng);
    }
}

#[test]
fn rows_keep_their_order_across_batches_and_threads() {
    let mut rng = Rng::with_seed(0);
    for (rows, columns) in [(30_000, 20), (20, 30_000)] {
        assert_read_back(&Example::random(&mut rng, rows, columns), &mut rng);
    }
}

#[test]
fn options_name_the_ids_the_gaps_and_the_lines_under_the_header() {
    let rows: String = (0..90_000).map(|row| format!("{row},note {row},00{row},ND\n")).collect();
    let file = Saved::new(format!("title\na,note,id,b\nx,,,y\n{rows}").as_bytes());
    let options =
        Options { skipped_lines: 1, lines_under_header: 1, id_column: Some(2), missing: vec!["nd".into()] };
    let matrix = read_matrix(&file.0, &options, ANY_SIZE).unwrap();
    assert_eq!(matrix.column_ids, ["a", "note", "b"]);
    assert_eq!((matrix.row_ids[7].as_str(), matrix.values[7 * 3]), ("007", 7.0));
    assert_eq!(matrix.text_columns.keys().collect::<Vec<_>>(), [&1]);
    let notes = &matrix.text_columns[&1];
    assert_eq!((notes.line, notes.column), (4, 2));
    assert!(notes.rows.iter().copied().eq(0..90_000));
    assert!(notes.cells.split_terminator('\0').eq((0..90_000).map(|row| format!("note {row}"))));
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=bytes.len());
    let end = bytes.len().min(at + rng.usize(..30));
    match rng.usize(..8) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].repeat(rng.usize(..4)))),
        3 => bytes.insert(at, rng.u8(..)),
        _ => drop(bytes.splice(at..at, INSERTIONS[rng.usize(..INSERTIONS.len())].bytes())),
    }
}

#[test]
fn damaged_text_gives_an_error_or_a_whole_matrix() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(5_000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let (rows, columns) = (rng.usize(1..8), rng.usize(1..5));
        let mut bytes = Example::random(&mut rng, rows, columns).written(&mut rng);
        (0..rng.usize(1..10)).for_each(|_| mutate(&mut bytes, &mut rng));
        let file = Saved::new(&bytes);
        if let Ok(matrix) = read_matrix(&file.0, &Options::default(), ANY_SIZE) {
            assert_eq!(matrix.values.len(), matrix.row_ids.len() * matrix.column_ids.len());
            assert!(!matrix.values.iter().any(|value| value.is_infinite()));
            assert!(matrix.text_columns.keys().all(|&at| at < matrix.column_ids.len()));
        }
        if let Ok(table) = read_table(&file.0) {
            assert!(table.rows.iter().all(|row| row.len() == table.header.len()));
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let refusal = |text: String, most_bytes| {
        read_matrix(&Saved::new(text.as_bytes()).0, &Options::default(), most_bytes).unwrap_err()
    };
    let table = format!("id,a,b\n{}", "g,1,2\n".repeat(1000));
    assert!(matches!(refusal(table, 10_000), ReadError::TooLarge { .. }));
    assert!(refusal("\n".repeat(5_000_001), ANY_SIZE).to_string().contains("5,000,000 empty lines"));
    let line = format!("{}\n", "1,".repeat(20_000_000));
    assert!(refusal(line.repeat(2), ANY_SIZE).to_string().contains("20,000,000 columns"));
}
