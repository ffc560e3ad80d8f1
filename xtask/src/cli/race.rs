//! `bench race` puts the implementations of each function side by side.

use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::Exit;
use super::report::newest;
use crate::base::{Diagnostic, Result, output};
use crate::report::Report;
use crate::report::bench::{Filter, Format};
use crate::report::race::{By, RaceChoice, race_page};

#[derive(Debug, Args)]
pub struct RaceArgs {
    /// The folder of a run's reports [default: the newest]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// What differs between the rows of a table [default: version, or device if no function has several versions]
    #[arg(long, value_enum)]
    by: Option<ByFlag>,
    /// The version, function or device that the others are held against [default: the first]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
}

/// The values of `--by`.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ByFlag {
    Version,
    Device,
}

/// `here` is the current folder.
pub fn race(args: &RaceArgs, filter: Filter<'_>, format: Format, here: &Path) -> Result<Exit> {
    let folder = match &args.folder {
        Some(named) => folder_of_run(named)?,
        None => newest(here)?,
    };
    let report = Report::read(&folder)?;
    let by = args.by.map(|by| match by {
        ByFlag::Version => By::Version,
        ByFlag::Device => By::Device,
    });
    let races = RaceChoice { by, baseline: args.baseline.as_deref(), filter }.races(&report)?;
    output::data_text(&race_page(folder.strip_prefix(here).unwrap_or(&folder), &races, format))?;
    Ok(if races.is_empty() { Exit::NothingRan } else { Exit::Success })
}

/// A benchmark file does not say which cases have failed, so a race reads the report of its run.
fn folder_of_run(named: &Path) -> Result<PathBuf> {
    if !named.is_file() {
        Ok(named.to_owned())
    } else if named.ends_with("bench.csv") || named.ends_with("report.json") {
        Ok(Path::new(".").join(named).with_file_name("").components().collect())
    } else {
        let error =
            Diagnostic::new(format!("{} is a file, and a race needs the report.json of a run", named.display()));
        Err(error.hint("name the run's folder"))
    }
}
