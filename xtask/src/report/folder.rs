//! Writes and reads the files in a run's folder of reports, and clears that folder when a new run starts.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

use serde::Deserialize;
use time::OffsetDateTime;

use super::model::FORMAT;
use super::{Report, bench_csv, footprints, junit, lcov};
use crate::base::{Diagnostic, Result, files, scratch};

const REPORT: &str = "report.json";
const JUNIT: &str = "junit.xml";
const BENCH_CSV: &str = "bench.csv";
const FOOTPRINT_CSV: &str = "footprint.csv";
const WORST_CSV: &str = "worst.csv";
const CSV_ENDING: &str = ".csv";
const LCOV: &str = "lcov.info";
pub(super) const MUTANTS: &str = "mutants.json";
pub const PAGE: &str = "report.html";
/// The last report lies here from the start of the next run until that run writes its own. Only `--rerun-failed`
/// reads this file.
const RETIRED: &str = ".retired-report.json";
/// A report's permissions, before the umask.
pub(super) const FILE_MODE: u32 = 0o666;

/// The one key that the reports of all releases share.
#[derive(Deserialize)]
struct FormatStamp {
    format: String,
}

/// Ignores the error of removing a file that is not there. A folder that cannot be changed, or is no folder, gets
/// its error when the new reports are written.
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
    for name in [JUNIT, BENCH_CSV, FOOTPRINT_CSV, WORST_CSV, LCOV, MUTANTS, PAGE] {
        remove(&folder.join(name))?;
    }
    Ok(())
}

impl Report {
    /// Reads the report in `folder`. There is none from the start of a run until its end.
    pub fn read(folder: &Path) -> Result<Self> {
        match Self::read_file(&folder.join(REPORT)) {
            Err(error) if folder.join(RETIRED).exists() => {
                Err(error.hint("the last run there did not come to its end"))
            }
            outcome => outcome,
        }
    }

    /// The report of the last run that came to its end.
    pub fn read_last(folder: &Path) -> Result<Self> {
        let is_retired = !folder.join(REPORT).exists() && folder.join(RETIRED).exists();
        Self::read_file(&folder.join(if is_retired { RETIRED } else { REPORT }))
    }

    fn read_file(path: &Path) -> Result<Self> {
        // A report is as large as its plan allows, so the limit of other files does not hold.
        let text = fs::read_to_string(path).map_err(|error| Diagnostic::io("read", path, error))?;
        let text = text.trim_start_matches('\u{feff}');
        let unreadable = |error| Diagnostic::io("read", path, error);
        let FormatStamp { format } = serde_json::from_str(text).map_err(unreadable)?;
        if format != FORMAT {
            return Err(Diagnostic::io("read", path, format!("it is {format}, and this release reads {FORMAT}")));
        }
        serde_json::from_str(text).map_err(unreadable)
    }

    /// When the report in `folder` was written.
    pub fn written_at(folder: &Path) -> Option<SystemTime> {
        folder.join(REPORT).metadata().ok()?.modified().ok()
    }

    /// Writes the JSON, the XML and the CSV, and a copy of each CSV under the present time. An earlier run's page goes.
    pub fn write(&self, folder: &Path) -> Result<()> {
        remove(&folder.join(PAGE))?;
        self.write_files(folder, &[&dated_ending(), CSV_ENDING])
    }

    /// Writes the JSON, the XML and the CSV, for a caller that writes the page too.
    pub fn write_undated(&self, folder: &Path) -> Result<()> {
        self.write_files(folder, &[CSV_ENDING])
    }

    fn write_files(&self, folder: &Path, csv_endings: &[&str]) -> Result<()> {
        scratch::remove_abandoned(folder);
        let write_json = || files::write_whole(&folder.join(REPORT), FILE_MODE, |out| self.write_json(out));
        let (json, others) = rayon::join(write_json, || self.write_xml_and_csv(folder, csv_endings));
        json?;
        others?;
        match &self.coverage {
            Some(coverage) => files::write_whole(&folder.join(LCOV), FILE_MODE, |out| lcov::write(coverage, out))?,
            None => remove(&folder.join(LCOV))?,
        }
        remove(&folder.join(RETIRED))
    }

    fn write_xml_and_csv(&self, folder: &Path, csv_endings: &[&str]) -> Result<()> {
        files::write_whole(&folder.join(JUNIT), FILE_MODE, |out| junit::write(self, out))?;
        let tables = [
            (FOOTPRINT_CSV, footprints::render(self)),
            (WORST_CSV, bench_csv::render_worst(self)),
            (BENCH_CSV, bench_csv::render(self)),
        ];
        for (name, csv) in tables {
            let csv = csv.map_err(|error| Diagnostic::io("write", &folder.join(name), error))?;
            for ending in csv_endings {
                files::write_bytes(&folder.join(name.replace(CSV_ENDING, ending)), &csv)?;
            }
        }
        Ok(())
    }
}

/// What follows the stem in the name of a CSV file's copy, with the local time, as in `bench_2025-01-31_23-59-00.csv`.
fn dated_ending() -> String {
    let now = OffsetDateTime::now_local().unwrap_or_else(|_| OffsetDateTime::now_utc());
    let (hour, minute, second) = now.to_hms();
    format!("_{}_{hour:02}-{minute:02}-{second:02}{CSV_ENDING}", now.date())
}
