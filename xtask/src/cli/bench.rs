//! `bench view`, `bench compare` and `bench score` show benchmark files, and what changed between two of them.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use regex::Regex;

use super::args::parse_percent;
use super::bench_advice::profile_advice;
use super::exit::Exit;
use super::race::{RaceArgs, race};
use crate::base::{Result, output, text};
use crate::config::Project;
use crate::report::bench::{
    self, BenchError, Comparison, ComparisonPage, Filter, Format, RunFiles, SizeLimit, Subject, Verdict,
};
use crate::workspace::current_folder;

#[derive(Debug, Subcommand)]
pub enum BenchCommand {
    /// Show a benchmark file as a table
    View {
        /// The file to show, or its folder [default: the newest]
        file: Option<PathBuf>,
        /// The same as FILE
        #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
        bench_file: Option<PathBuf>,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        options: TableOptions,
    },
    /// Show what changed between two benchmark files
    Compare {
        #[command(flatten)]
        files: TwoFiles,
        #[command(flatten)]
        gates: Gates,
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
    /// Put the versions of each function, or its devices, side by side
    Race {
        #[command(flatten)]
        race: RaceArgs,
        #[command(flatten)]
        options: TableOptions,
    },
}

#[derive(Debug, Args)]
pub struct Gates {
    /// Exit with 3 if a row's cycles rose by more than this, or its instructions where both files lack cycles
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// The same for the worst of each case's trials
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above_worst: Option<f64>,
    /// Exit with 3 if a function's code, data or stack grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above_size: Option<f64>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Debug, Args)]
pub struct Limits {
    /// Exit with 3 if any function has more code_bytes, data_bytes or stack_bytes than this (repeatable)
    #[arg(long, value_name = "SIZE=BYTES")]
    limit: Vec<SizeLimit>,
}

#[derive(Debug, Args)]
pub struct TwoFiles {
    /// The baseline, or its folder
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
    match command {
        BenchCommand::View { file, bench_file, limits, options } => {
            view(file.as_ref().or(bench_file.as_ref()), limits, options, results)
        }
        BenchCommand::Compare { files, gates, options } => compare(files, gates, options, &project, results),
        BenchCommand::Score { files, options } => score(files, options, results),
        BenchCommand::Race { race: args, options } => race(args, options.filter(), options.format.into(), &here),
    }
}

/// `results` holds one folder for each platform that has run.
fn view(file: Option<&PathBuf>, limits: &Limits, options: &TableOptions, results: &Path) -> Result<Exit> {
    let file = match file {
        Some(named) => bench::bench_file(named),
        None => bench::newest(results, None)?,
    };
    let run = RunFiles::read(&file, options.filter())?;
    let exceeded = limits.exceeded_by(&run);
    output::data_text(&bench::view_page(&run, exceeded.as_deref().unwrap_or_default(), options.format.into()))?;
    let rows = run.rows.as_ref().or(run.sizes.as_ref());
    Ok(if !exceeded?.is_empty() {
        Exit::Regression
    } else if rows.is_none_or(Vec::is_empty) {
        Exit::NothingRan
    } else {
        Exit::Success
    })
}

fn compare(files: &TwoFiles, gates: &Gates, options: &TableOptions, project: &Project, results: &Path) -> Result<Exit> {
    let [old, new] = files.read(results, options)?;
    let compare = |subject: Subject| Some((subject, Comparison::new(old.rows_of(subject)?, new.rows_of(subject)?)));
    let comparisons = Vec::from_iter(Subject::ALL.into_iter().filter_map(compare));
    let nothing = Comparison::new(&[], &[]);
    let mut verdicts = Vec::new();
    for subject in Subject::ALL {
        let comparison = comparisons.iter().find(|(known, _)| *known == subject).map(|(_, comparison)| comparison);
        match gates.limit_of(subject) {
            Some(_) if subject == Subject::Cases && comparison.is_none() => {
                return Err(BenchError::NoHeader { path: if old.rows.is_none() { old.path } else { new.path } }.into());
            }
            Some(limit) => verdicts.push(Verdict::new(subject, comparison.unwrap_or(&nothing), limit)),
            None => {}
        }
    }
    let exceeded = gates.limits.exceeded_by(&new);
    let of_cases = verdicts.iter().find(|verdict| verdict.subject == Subject::Cases);
    let advice = of_cases.and_then(|verdict| profile_advice(verdict, [&old.path, &new.path], project, results));
    let page = ComparisonPage {
        runs: [&old, &new],
        comparisons: &comparisons,
        verdicts: &verdicts,
        exceeded: exceeded.as_deref().unwrap_or_default(),
        advice: advice.as_ref(),
    };
    output::data_text(&page.render(options.format.into()))?;

    // A regression is an answer whatever the other rows hold.
    if !page.exceeded.is_empty() || verdicts.iter().any(|verdict| !verdict.regressions.is_empty()) {
        return Ok(Exit::Regression);
    }
    verdicts.iter().try_for_each(Verdict::check_all_judged)?;
    exceeded?;
    let has_pairs = comparisons.first().is_some_and(|(_, comparison)| !comparison.pairs.is_empty());
    Ok(if has_pairs { Exit::Success } else { Exit::NothingRan })
}

fn score(files: &TwoFiles, options: &TableOptions, results: &Path) -> Result<Exit> {
    let [old, new] = files.read(results, options)?;
    let (Some(old_rows), Some(new_rows)) = (&old.rows, &new.rows) else {
        return Err(BenchError::NothingToScore.into());
    };
    let comparison = Comparison::new(old_rows, new_rows);
    output::data_text(&bench::score_page([&old.path, &new.path], &comparison, options.format.into())?)?;
    Ok(if comparison.pairs.is_empty() { Exit::NothingRan } else { Exit::Success })
}

impl TwoFiles {
    /// Gives the old run and the new run.
    fn read(&self, results: &Path, options: &TableOptions) -> Result<[RunFiles; 2], BenchError> {
        let old = self.old.as_ref().or(self.old_bench_file.as_ref()).expect("clap requires one of the two");
        let old = RunFiles::read(&bench::bench_file(old), options.filter())?;
        let new = match self.new.as_ref().or(self.new_bench_file.as_ref()) {
            Some(named) => bench::bench_file(named),
            None => bench::newest(results, Some(&old.path))?,
        };
        let new = RunFiles::read(&new, options.filter())?;
        if new.rows.as_ref().is_some_and(Vec::is_empty) && options.function.is_none() && options.device.is_none() {
            text::warn(&format!(
                "{} has no rows: a run writes them for passed cases, without --sanitizer",
                new.path.display()
            ));
        }
        Ok([old, new])
    }
}

impl Gates {
    fn limit_of(&self, subject: Subject) -> Option<f64> {
        match subject {
            Subject::Cases => self.fail_above,
            Subject::WorstTrials => self.fail_above_worst,
            Subject::Sizes => self.fail_above_size,
        }
    }
}

impl Limits {
    fn exceeded_by(&self, run: &RunFiles) -> Result<Vec<String>, BenchError> {
        bench::exceeded_limits(&self.limit, run.sizes.as_deref().unwrap_or_default())
    }
}

impl TableOptions {
    fn filter(&self) -> Filter<'_> {
        Filter { function: self.function.as_ref(), device: self.device.as_ref() }
    }
}
