//! Why a `bench` command could not give an answer.

use std::io;
use std::path::PathBuf;

use crate::base::Diagnostic;

#[derive(Debug, thiserror::Error)]
pub enum BenchError {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} is not UTF-8 text; save it as \"CSV UTF-8\"", path.display())]
    NotText { path: PathBuf },
    #[error(
        "{} is not a benchmark file: no line names the columns name, device, dimension, and cycles or instructions",
        path.display()
    )]
    NoHeader { path: PathBuf },
    #[error(
        "{} is not a file of sizes: no line names the columns name, device, and code_bytes, data_bytes or stack_bytes",
        path.display()
    )]
    NoHeaderOfSizes { path: PathBuf },
    #[error("{}:{line}: {problem}", path.display())]
    Line { path: PathBuf, line: usize, problem: String },
    #[error(
        "found no {}bench*.csv in the folders of {} or in the current folder; run `test`, or name a file",
        if *has_old_file { "other " } else { "" },
        results.display()
    )]
    NoFile { results: PathBuf, has_old_file: bool },
    #[error(
        "{flag} cannot judge {count} of the paired rows, first {first}: \
         a row needs cycles in both files, or cycles in neither and instructions in both"
    )]
    Incomparable { flag: &'static str, count: usize, first: String },
    #[error("{flag} has nothing to judge: it needs rows that -f and -d keep, in the {file} beside each benchmark file")]
    NothingToJudge { flag: &'static str, file: &'static str },
    #[error("{flag} cannot judge {first}, which lacks a size that it needs")]
    LacksSize { flag: &'static str, first: String },
    #[error(
        "nothing to score: no paired row has cycles, imiss, ld_stall or tcdm_cont in both files; use `bench compare`"
    )]
    NothingToScore,
}

impl From<BenchError> for Diagnostic {
    fn from(error: BenchError) -> Self {
        Self::new(error.to_string())
    }
}
