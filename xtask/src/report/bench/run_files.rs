//! Reads a benchmark file together with the two files that its run has written beside it.

use std::path::{Path, PathBuf};

use super::error::BenchError;
use super::gate::Subject;
use super::read::read;
use super::row::{Filter, Row, Shape};

const BENCH_STEM: &str = "bench";

/// The rows of one run. A list is absent where the run's file is not there.
pub struct RunFiles {
    /// The benchmark file, or the file of sizes if the user has named that.
    pub path: PathBuf,
    pub rows: Option<Vec<Row>>,
    pub worst_trials: Option<Vec<Row>>,
    pub sizes: Option<Vec<Row>>,
}

/// A folder stands for the bench.csv in it.
pub fn bench_file(named: &Path) -> PathBuf {
    if named.is_dir() { named.join("bench.csv") } else { named.to_owned() }
}

impl RunFiles {
    /// `path` may also be a file of sizes.
    pub fn read(path: &Path, filter: Filter<'_>) -> Result<Self, BenchError> {
        let read = |path: &Path, shape: Shape| -> Result<Vec<Row>, BenchError> {
            Ok(read(path, shape)?.into_iter().filter(|row| filter.keeps(row)).collect())
        };
        // A file with another header is the user's own, and only shares its name with one of ours.
        let read_beside = |stem: &str, shape: Shape| match beside(path, stem).map(|path| read(&path, shape)) {
            Some(Err(BenchError::NoHeader { .. } | BenchError::NoHeaderOfSizes { .. })) => Ok(None),
            rows => rows.transpose(),
        };
        let mut run = Self { path: path.to_owned(), rows: None, worst_trials: None, sizes: None };
        match read(path, Shape::Cases) {
            Err(no_header @ BenchError::NoHeader { .. }) => match read(path, Shape::Sizes) {
                Err(BenchError::NoHeaderOfSizes { .. }) => return Err(no_header),
                sizes => run.sizes = Some(sizes?),
            },
            rows => {
                run.rows = Some(rows?);
                run.worst_trials = read_beside("worst", Shape::Cases)?;
                run.sizes = read_beside("footprint", Shape::Sizes)?;
            }
        }
        Ok(run)
    }

    pub fn rows_of(&self, subject: Subject) -> Option<&[Row]> {
        match subject {
            Subject::Cases => self.rows.as_deref(),
            Subject::WorstTrials => self.worst_trials.as_deref(),
            Subject::Sizes => self.sizes.as_deref(),
        }
    }
}

/// The file whose name has `stem` in the place of `bench`, as `footprint_old.csv` has for `bench_old.csv`.
fn beside(bench: &Path, stem: &str) -> Option<PathBuf> {
    let ending = bench.file_name()?.to_str()?.strip_prefix(BENCH_STEM)?;
    Some(bench.with_file_name(format!("{stem}{ending}"))).filter(|path| path.exists())
}
