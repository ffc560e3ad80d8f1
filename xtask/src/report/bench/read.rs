//! Turns a CSV file into rows, also after a spreadsheet has saved it.

use std::io;
use std::path::Path;

use super::error::BenchError;
use super::number::{self, DecimalMark};
use super::row::{Counter, KEY_COLUMNS, Key, RATIO_COLUMNS, Row, Shape};
use crate::base::files;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// Reads the rows below the first line that is a header, with whichever delimiter gives such a line.
pub fn read(path: &Path, shape: Shape) -> Result<Vec<Row>, BenchError> {
    let text = files::read_text(path).map_err(|source| match source.kind() {
        io::ErrorKind::InvalidData => BenchError::NotText { path: path.into() },
        _ => BenchError::Read { path: path.into(), source },
    })?;
    // The csv crate's line numbers drift on CRLF and blank lines; with one kind of line end they are easy to count.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    for delimiter in DELIMITERS {
        let records =
            records(&text, delimiter).map_err(|error| BenchError::Read { path: path.into(), source: error.into() })?;
        let mut from_header = records.iter().skip_while(|record| !record.is_header(shape));
        if let Some(header) = from_header.next() {
            // Files joined with `cat` repeat their header.
            let body: Vec<&Record> = from_header.filter(|record| record.cells != header.cells).collect();
            return Sheet::new(path, shape, header, &body)?.rows(&body);
        }
    }
    Err(match shape {
        Shape::Cases => BenchError::NoHeader { path: path.into() },
        Shape::Sizes => BenchError::NoHeaderOfSizes { path: path.into() },
    })
}

/// A line of the file that has a cell with text. The first line has the number 1.
struct Record {
    line: usize,
    cells: Vec<String>,
}

impl Record {
    /// The indices of the cells that name `column`, whatever their case and separators.
    fn positions(&self, column: &str) -> impl Iterator<Item = usize> {
        let names = self.cells.iter().map(|cell| cell.to_lowercase().replace([' ', '-'], "_"));
        names.enumerate().filter(move |(_, name)| name == column).map(|(index, _)| index)
    }

    fn position(&self, column: &str) -> Option<usize> {
        self.positions(column).next()
    }

    fn is_header(&self, shape: Shape) -> bool {
        let has = |column: &str| self.position(column).is_some();
        let has_keys = shape.key_columns().iter().all(|column| has(column));
        has_keys && shape.telling_counters().iter().any(|counter| has(counter.column()))
    }

    fn cell(&self, index: Option<usize>) -> &str {
        index.and_then(|index| self.cells.get(index)).map_or("", String::as_str)
    }
}

fn records(text: &str, delimiter: u8) -> csv::Result<Vec<Record>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut records = Vec::new();
    for record in reader.records() {
        let record = record?;
        let line = record.position().map_or(0, |position| line_number(text, position));
        let cells: Vec<String> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            records.push(Record { line, cells });
        }
    }
    Ok(records)
}

/// The csv crate places a record at the first of the blank lines before it.
fn line_number(text: &str, position: &csv::Position) -> usize {
    let rest = &text.as_bytes()[position.byte() as usize..];
    let blank_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
    position.line() as usize + blank_lines
}

/// Where a file keeps each column, and how it writes numbers.
struct Sheet<'a> {
    path: &'a Path,
    keys: [Option<usize>; KEY_COLUMNS.len()],
    /// Each counter that the file has, with its index.
    counters: Vec<(Counter, usize)>,
    /// A row may stop after the last column that is read, but not before it.
    min_cells: usize,
    max_cells: usize,
    mark: Option<DecimalMark>,
}

impl<'a> Sheet<'a> {
    fn new(path: &'a Path, shape: Shape, header: &Record, body: &[&Record]) -> Result<Self, BenchError> {
        let mut columns = shape.key_columns().iter().copied().chain(shape.counters().iter().map(|one| one.column()));
        if let Some(column) = columns.find(|column| header.positions(column).count() > 1) {
            let problem = format!("two columns are named `{column}`");
            return Err(BenchError::Line { path: path.into(), line: header.line, problem });
        }
        let keys = KEY_COLUMNS.map(|column| header.position(column).filter(|_| shape.key_columns().contains(&column)));
        let with_index = |&counter: &Counter| Some((counter, header.position(counter.column())?));
        let counters: Vec<(Counter, usize)> = shape.counters().iter().filter_map(with_index).collect();
        let counter_indices = || counters.iter().map(|&(_, index)| index);
        // The ratios follow from the counters, so they are read only as evidence of the file's decimal mark.
        let ratios = RATIO_COLUMNS.map(|column| header.position(column));
        let mut numeric_cells = Vec::new();
        for record in body {
            numeric_cells.extend(counter_indices().map(Some).chain(ratios).map(|at| record.cell(at)));
        }
        let mark = number::decimal_mark(numeric_cells.into_iter());
        let min_cells = keys.into_iter().flatten().chain(counter_indices()).max().map_or(0, |last| last + 1);
        Ok(Self { path, keys, counters, min_cells, max_cells: header.cells.len(), mark })
    }

    fn rows(&self, body: &[&Record]) -> Result<Vec<Row>, BenchError> {
        let locate = |record: &Record, problem| BenchError::Line { path: self.path.into(), line: record.line, problem };
        body.iter().map(|record| self.row(record).map_err(|problem| locate(record, problem))).collect()
    }

    fn row(&self, record: &Record) -> Result<Row, String> {
        let cells = &record.cells;
        if cells.len() < self.min_cells || cells.iter().skip(self.max_cells).any(|cell| !cell.is_empty()) {
            let first = &cells[0];
            let found = cells.len();
            let wanted = self.max_cells;
            return Err(format!("the row that starts with {first:?} has {found} cells, and the header has {wanted}"));
        }
        let [name, device, dimension] = self.keys.map(|at| without_apostrophe(record.cell(at)));
        if name.is_empty() || device.is_empty() {
            return Err(format!("a row needs a name and a device, and this one has {name:?} and {device:?}"));
        }
        let mut counters = [None; Counter::COUNT];
        for &(counter, index) in &self.counters {
            let cell = record.cell(Some(index));
            if !cell.is_empty() {
                let value =
                    number::parse(cell, self.mark).map_err(|error| format!("{} {cell:?} {error}", counter.column()))?;
                counters[counter as usize] = Some(value);
            }
        }
        Ok(Row { key: Key { name, device, dimension }, counters })
    }
}

/// The writer puts an apostrophe before text that a spreadsheet would take for a formula.
fn without_apostrophe(cell: &str) -> String {
    cell.strip_prefix('\'').unwrap_or(cell).to_owned()
}
