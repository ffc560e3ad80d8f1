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
    let mut candidates = Vec::new();
    for path in files_at_depth(results, 2).chain(files_at_depth(Path::new("."), 1)) {
        if old.as_ref().is_some_and(|old| is_same_run(old, &path)) {
            continue;
        }
        if let Ok(modified) = path.metadata().and_then(|file| file.modified()) {
            candidates.push((modified, path));
        }
    }
    match candidates.into_iter().max() {
        Some((_, path)) => Ok(path.strip_prefix(".").unwrap_or(&path).to_owned()),
        None => Err(BenchError::NoFile { results: results.into(), has_old_file: old.is_some() }),
    }
}

/// Whether two files record one run. `old` is a canonical path.
fn is_same_run(old: &Path, other: &Path) -> bool {
    let Ok(other) = other.canonicalize() else { return false };
    old == other || is_dated_copy(old, &other) || is_dated_copy(&other, old)
}

/// The benchmark files that lie exactly `depth` levels below `root`.
fn files_at_depth(root: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(root).follow_links(true).min_depth(depth).max_depth(depth);
    walk.into_iter().flatten().map(walkdir::DirEntry::into_path).filter(|path| is_bench_file(path))
}

fn is_bench_file(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with("bench") && name.ends_with(".csv") && path.is_file()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Equal contents are not enough: counts on a simulator repeat exactly, so an earlier run may have the same bytes.
/// Only the last dated file beside `bench.csv` can be its copy.
fn is_dated_copy(dated: &Path, latest: &Path) -> bool {
    if file_name(latest) != LATEST || !is_dated(dated) {
        return false;
    }
    let Some(folder) = latest.parent() else { return false };
    let last_dated = files_at_depth(folder, 1).filter(|path| is_dated(path)).max();
    last_dated.as_deref() == Some(dated) && have_same_bytes(dated, latest)
}

fn have_same_bytes(one: &Path, other: &Path) -> bool {
    fs::read(one).is_ok_and(|bytes| fs::read(other).is_ok_and(|other_bytes| bytes == other_bytes))
}

fn is_dated(path: &Path) -> bool {
    let shape = file_name(path).replace(|c: char| c.is_ascii_digit(), "0").replace(':', "-");
    shape == "bench_0000-00-00_00-00-00.csv"
}
