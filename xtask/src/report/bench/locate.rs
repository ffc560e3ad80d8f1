//! Chooses the file to read when the user names none.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::BenchError;

const LATEST: &str = "bench.csv";

/// The newest `bench*.csv` directly in a platform's folder under `results` or in the current folder, leaving out the
/// run that `old` records.
pub fn newest(results: &Path, old: Option<&Path>) -> Result<PathBuf, BenchError> {
    let old = old.and_then(|path| path.canonicalize().ok());
    let is_old_run = |path: &Path| match (&old, path.canonicalize()) {
        (Some(old), Ok(path)) => *old == path || is_dated_copy(old, &path) || is_dated_copy(&path, old),
        _ => false,
    };
    files_at_depth(results, 2)
        .chain(files_at_depth(Path::new("."), 1))
        .filter(|path| !is_old_run(path))
        .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
        .max()
        .map(|(_, path)| path.strip_prefix(".").unwrap_or(&path).to_owned())
        .ok_or_else(|| BenchError::NoFile { results: results.into(), other: old.is_some() })
}

fn files_at_depth(root: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(root).follow_links(true).min_depth(depth).max_depth(depth).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| {
        let name = file_name(path);
        name.starts_with("bench") && name.ends_with(".csv") && path.is_file()
    })
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Equal contents are not enough: counts on a simulator repeat exactly, so an earlier run may have the same bytes.
/// Only the last dated file beside `bench.csv` can be its copy.
fn is_dated_copy(dated: &Path, latest: &Path) -> bool {
    let last_dated = |folder| files_at_depth(folder, 1).filter(|path| is_dated(path)).max();
    file_name(latest) == LATEST
        && is_dated(dated)
        && latest.parent().and_then(last_dated).as_deref() == Some(dated)
        && matches!((fs::read(dated), fs::read(latest)), (Ok(a), Ok(b)) if a == b)
}

fn is_dated(path: &Path) -> bool {
    let shape = file_name(path).replace(|c: char| c.is_ascii_digit(), "0").replace(':', "-");
    shape == "bench_0000-00-00_00-00-00.csv"
}
