//! Keeps a cache below its size limit.
//!
//! Every run that uses a cache holds a shared lock on its folder. The last to leave gets the lock to itself, and
//! only then is anything removed.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Diagnostic, Result, scratch};

const DEFAULT_MEGABYTES: u64 = 2048;
/// The folders that grow.
const PRUNED: [&str; 3] = ["blobs", "entries", "generated"];
/// It is there from the first write until the next pruning, so it outlasts a run that is killed.
const GROWN: &str = "grown";

static HELD: Mutex<Vec<(PathBuf, File, u64)>> = Mutex::new(Vec::new());

fn limit() -> Result<u64> {
    let written = std::env::var("CROSSCHECK_CACHE_MB").ok().filter(|written| !written.is_empty());
    let megabytes = written.map_or(Ok(DEFAULT_MEGABYTES), |written| {
        written
            .parse()
            .map_err(|_| Diagnostic::new(format!("CROSSCHECK_CACHE_MB is `{written}`, and not a whole number")))
    })?;
    Ok(megabytes.saturating_mul(1_000_000))
}

/// Nothing is removed from the cache until [`release`].
pub(super) fn hold(folder: &Path) -> Result<()> {
    let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
    if held.iter().all(|(known, ..)| known != folder) {
        let file = File::open(folder).map_err(|error| Diagnostic::io("open", folder, error))?;
        // On a file system without locks nobody gets one, so nothing is ever pruned.
        let _ = file.lock_shared();
        held.push((folder.to_owned(), file, limit()?));
    }
    Ok(())
}

pub(super) fn note_growth(folder: &Path) {
    let _ = File::create_new(folder.join(GROWN));
}

/// Call it when no file of the cache is in use any more.
pub fn release() {
    for (folder, file, limit) in HELD.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        if folder.join(GROWN).exists() && file.unlock().is_ok() && file.try_lock().is_ok() {
            prune(&folder, limit);
        }
    }
}

/// Removes what killed runs have left, and past the limit the files that were used longest ago.
fn prune(folder: &Path, limit: u64) {
    let _ = fs::remove_dir_all(folder.join("scratch"));
    let mut files = Vec::new();
    for entry in PRUNED.iter().flat_map(|name| fs::read_dir(folder.join(name))).flatten().flatten() {
        if scratch::is_temporary(&entry.file_name()) {
            let _ = fs::remove_file(entry.path());
        } else if let Ok(file) = entry.metadata() {
            let used = (file.atime(), file.atime_nsec()).max((file.mtime(), file.mtime_nsec()));
            files.push((used, file.len().max(file.blocks() * 512), entry.path()));
        }
    }
    let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
    // Going a little below the limit spares the next runs this work.
    let goal = if total > limit { limit / 5 * 4 } else { total };
    files.sort();
    for (_, bytes, path) in files {
        if total > goal && fs::remove_file(path).is_ok() {
            total -= bytes;
        }
    }
    let _ = fs::remove_file(folder.join(GROWN));
}
