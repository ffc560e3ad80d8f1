//! `report` writes a run's results as one HTML page, and on request serves that page.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;

use super::exit::Exit;
use crate::base::output::say;
use crate::base::{Diagnostic, Result, files, interrupt};
use crate::config::Project;
use crate::report::bench;
use crate::report::page::{self, Baseline};
use crate::report::{PAGE, Report};
use crate::workspace::current_folder;

#[derive(Debug, Args)]
#[command(next_help_heading = "The page")]
pub struct PageArgs {
    /// An earlier run's bench.csv, to show old against new
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Serve the page on 127.0.0.1, until Ctrl-C
    #[arg(long)]
    pub serve: bool,
    /// Where to serve it; 0 takes any free port
    #[arg(long, value_name = "N", default_value = "8000", requires = "serve")]
    port: u16,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// The folder of a run's reports [default: the newest under target/crosscheck]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    page: PageArgs,
}

impl PageArgs {
    pub fn baseline(&self) -> Result<Option<Baseline>> {
        let read = |path: &PathBuf| {
            bench::read(&bench::bench_file(path), bench::Shape::Cases)
                .map(|rows| Baseline { name: path.display().to_string(), rows })
        };
        self.baseline.as_ref().map(read).transpose().map_err(Diagnostic::from)
    }

    /// While `is_behind` is set, the page says that a run is under way.
    pub fn start_server(&self, folder: &Path, is_behind: Arc<AtomicBool>) -> Result<()> {
        page::serve(folder, self.port, is_behind).map(|address| say(format!("serving {address}")))
    }
}

/// Finds the folder of the newest report under target/crosscheck.
pub(super) fn newest(here: &Path) -> Result<PathBuf> {
    let results = Project::find(here)?.results_folder();
    let folders = std::fs::read_dir(&results).into_iter().flatten().flatten().map(|entry| entry.path());
    let dated = folders.filter_map(|folder| Some((Report::written_at(&folder)?, folder)));
    let none = || Diagnostic::new(format!("there is no report under {}", files::relative(&results, here)));
    dated.max().map(|(_, folder)| folder).ok_or_else(|| none().hint("run `test` first, or name a folder"))
}

pub fn report(args: &ReportArgs) -> Result<Exit> {
    let here = current_folder()?;
    let mut folder = args.folder.as_ref().map_or_else(|| newest(&here), |folder| Ok(here.join(folder)))?;
    if folder.ends_with("report.json") {
        folder.pop();
    }
    page::write(&Report::read(&folder)?, args.page.baseline()?.as_ref(), None, &folder)?;
    say(format!("wrote {}", files::relative(&folder.join(PAGE), &here)));
    if args.page.serve {
        interrupt::catch()?;
        args.page.start_server(&folder, Arc::default())?;
        while !interrupt::requested() {
            std::thread::sleep(interrupt::POLL);
        }
    }
    Ok(Exit::unless_interrupted(Exit::Success))
}
