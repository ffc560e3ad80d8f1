//! The files of a run's reports, in their folder.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;

use super::model::FORMAT;
use super::{Report, csv, junit};
use crate::base::{Diagnostic, Result, files};

const REPORT: &str = "report.json";
const JUNIT: &str = "junit.xml";
const TABLE: &str = "bench.csv";
pub const PAGE: &str = "report.html";
/// The last report lies here from the start of the next run until that writes its own. Only `--rerun-failed` reads it.
const RETIRED: &str = ".retired-report.json";

/// A folder that cannot be changed, or is none, gets its error when the new reports are written.
fn unless_absent(outcome: std::io::Result<()>, path: &Path) -> Result<()> {
    match outcome {
        Err(error) if path.exists() && error.kind() != ErrorKind::NotFound => {
            Err(Diagnostic::io("remove", path, error))
        }
        _ => Ok(()),
    }
}

fn remove(path: &Path) -> Result<()> {
    unless_absent(fs::remove_file(path), path)
}

/// Takes an earlier run's reports away, so that nobody takes them for those of a run that starts now and may not end.
pub fn retire(folder: &Path) -> Result<()> {
    let report = folder.join(REPORT);
    unless_absent(fs::rename(&report, folder.join(RETIRED)), &report)?;
    [JUNIT, TABLE, PAGE].iter().try_for_each(|name| remove(&folder.join(name)))
}

impl Report {
    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_file(&folder.join(REPORT)).map_err(|error| match folder.join(RETIRED).exists() {
            true => error.hint("the last run there did not come to its end"),
            false => error,
        })
    }

    /// The report of the last run that came to its end.
    pub fn read_last(folder: &Path) -> Result<Self> {
        let is_retired = !folder.join(REPORT).exists() && folder.join(RETIRED).exists();
        Self::read_file(&folder.join(if is_retired { RETIRED } else { REPORT }))
    }

    fn read_file(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stamp {
            format: String,
        }
        // A report is as large as its plan allows, so the limit of other files does not hold.
        let text = fs::read_to_string(path).map_err(|error| Diagnostic::io("read", path, error))?;
        let text = text.trim_start_matches('\u{feff}');
        let unreadable = |error| Diagnostic::io("read", path, error);
        match serde_json::from_str::<Stamp>(text).map_err(unreadable)?.format {
            format if format == FORMAT => serde_json::from_str(text).map_err(unreadable),
            other => Err(Diagnostic::io("read", path, format!("it is {other}, and this release reads {FORMAT}"))),
        }
    }

    /// When the report in `folder` was written.
    pub fn written_at(folder: &Path) -> Option<std::time::SystemTime> {
        folder.join(REPORT).metadata().ok()?.modified().ok()
    }

    /// Writes the three files, and a copy of the CSV under the present time. An earlier run's page goes.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let dated = format!("bench_{}.csv", jiff::ZonedDateTime::now().strftime("%Y-%m-%d_%H-%M-%S"));
        remove(&folder.join(PAGE))?;
        self.write_with(folder, &[&dated, TABLE])
    }

    /// Writes the three files, for a caller that writes the page too.
    pub fn write_undated(&self, folder: &Path) -> Result<()> {
        self.write_with(folder, &[TABLE])
    }

    fn write_with(&self, folder: &Path, tables: &[&str]) -> Result<()> {
        crate::base::scratch::remove_abandoned(folder);
        let json = || files::write_whole(&folder.join(REPORT), 0o666, |out| self.write_json(out));
        let others = || {
            files::write_whole(&folder.join(JUNIT), 0o666, |out| junit::write(self, out))?;
            let table = csv::render(self).map_err(|error| Diagnostic::io("write", &folder.join(TABLE), error))?;
            tables.iter().try_for_each(|name| files::write_bytes(&folder.join(name), &table))
        };
        let (json, others) = rayon::join(json, others);
        json.and(others)?;
        remove(&folder.join(RETIRED))
    }
}
