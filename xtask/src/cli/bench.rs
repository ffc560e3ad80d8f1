//! `bench view`, `bench compare` and `bench score` show benchmark files, and what changed between two of them.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use regex::Regex;

use super::args::parse_percent;
use super::bench_advice::profile_advice;
use super::exit::Exit;
use crate::base::{Diagnostic, Result, text};
use crate::config::Project;
use crate::report::bench::{self, BenchError, Comparison, Filter, Format, Row, Verdict};
use crate::workspace::current_folder;

#[derive(Debug, Subcommand)]
pub enum BenchCommand {
    /// Show a benchmark file as a table
    View {
        /// The file to show [default: the newest]
        file: Option<PathBuf>,
        /// The same as FILE
        #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
        bench_file: Option<PathBuf>,
        #[command(flatten)]
        options: TableOptions,
    },
    /// Show what changed between two benchmark files
    Compare {
        #[command(flatten)]
        files: TwoFiles,
        /// Exit with 3 if a row's cycles rose by more than this, or its instructions where both files lack cycles
        #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
        fail_above: Option<f64>,
        #[command(flatten)]
        options: TableOptions,
    },
    /// Sum the gains in cycles and stalls between two benchmark files
    Score {
        #[command(flatten)]
        files: TwoFiles,
        #[command(flatten)]
        options: TableOptions,
    },
}

#[derive(Debug, Args)]
pub struct TwoFiles {
    /// The baseline
    #[arg(required_unless_present = "old_bench_file")]
    old: Option<PathBuf>,
    /// The file to judge [default: the newest other than OLD]
    new: Option<PathBuf>,
    /// The same as OLD
    #[arg(short, long, value_name = "OLD", conflicts_with = "old")]
    old_bench_file: Option<PathBuf>,
    /// The same as NEW
    #[arg(short, long, value_name = "NEW", conflicts_with = "new")]
    new_bench_file: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct TableOptions {
    /// Only rows whose function name matches
    #[arg(short, long, value_name = "REGEX")]
    function: Option<Regex>,
    /// Only rows whose device matches
    #[arg(short, long, value_name = "REGEX")]
    device: Option<Regex>,
    /// How to lay out the output
    #[arg(long, value_enum, default_value = "human")]
    format: TableFormat,
}

/// The values of `--format`.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum TableFormat {
    Human,
    Markdown,
}

impl From<TableFormat> for Format {
    fn from(format: TableFormat) -> Self {
        match format {
            TableFormat::Human => Self::Human,
            TableFormat::Markdown => Self::Markdown,
        }
    }
}

pub fn bench(command: &BenchCommand) -> Result<Exit> {
    let here = current_folder()?;
    let project = Project::find(&here)?;
    let results = project.results_folder();
    let results = results.strip_prefix(&here).unwrap_or(&results);
    run(command, &project, results, &mut std::io::stdout()).map_err(|error| Diagnostic::new(error.to_string()))
}

/// `results` holds one folder for each platform that has run.
fn run(command: &BenchCommand, project: &Project, results: &Path, out: &mut dyn Write) -> Result<Exit, BenchError> {
    match command {
        BenchCommand::View { file, bench_file, options } => {
            let file = match file.as_ref().or(bench_file.as_ref()) {
                Some(named) => named.clone(),
                None => bench::newest(results, None)?,
            };
            let rows = options.read(&file)?;
            print(out, &bench::view_page(&file, &rows, options.format.into()))?;
            Ok(if rows.is_empty() { Exit::NothingRan } else { Exit::Success })
        }
        BenchCommand::Compare { files, fail_above, options } => files.compare(results, options, |paths, comparison| {
            let verdict = fail_above.map(|limit| Verdict::new(comparison, limit));
            let advice = verdict.as_ref().and_then(|verdict| profile_advice(verdict, paths, project, results));
            let format = options.format.into();
            print(out, &bench::comparison_page(paths, comparison, verdict.as_ref(), advice.as_ref(), format))?;
            let passes = verdict.map_or(Ok(true), |verdict| verdict.passes())?;
            Ok(if passes { Exit::Success } else { Exit::Regression })
        }),
        BenchCommand::Score { files, options } => files.compare(results, options, |paths, comparison| {
            print(out, &bench::score_page(paths, comparison, options.format.into())?)?;
            Ok(Exit::Success)
        }),
    }
}

impl TwoFiles {
    fn compare(
        &self,
        results: &Path,
        options: &TableOptions,
        report: impl FnOnce([&Path; 2], &Comparison) -> Result<Exit, BenchError>,
    ) -> Result<Exit, BenchError> {
        let old = self.old.as_ref().or(self.old_bench_file.as_ref()).expect("clap requires one of the two");
        let old_rows = options.read(old)?;
        let new = match self.new.as_ref().or(self.new_bench_file.as_ref()) {
            Some(named) => named.clone(),
            None => bench::newest(results, Some(old))?,
        };
        let new_rows = options.read(&new)?;
        if new_rows.is_empty() && options.function.is_none() && options.device.is_none() {
            text::warn(&format!(
                "{} has no rows: a run writes them for passed cases, without --sanitizer",
                new.display()
            ));
        }
        let comparison = Comparison::new(&old_rows, &new_rows);
        let exit = report([old, &new], &comparison)?;
        Ok(if comparison.pairs.is_empty() { Exit::NothingRan } else { exit })
    }
}

impl TableOptions {
    fn read(&self, path: &Path) -> Result<Vec<Row>, BenchError> {
        let filter = Filter { function: self.function.as_ref(), device: self.device.as_ref() };
        Ok(bench::read(path)?.into_iter().filter(|row| filter.keeps(row)).collect())
    }
}

fn print(out: &mut dyn Write, text: &str) -> Result<(), BenchError> {
    match out.write_all(text.as_bytes()) {
        // A reader such as `head` may leave early, and that must not change a gate's exit code.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(BenchError::Write(error)),
        _ => Ok(()),
    }
}
