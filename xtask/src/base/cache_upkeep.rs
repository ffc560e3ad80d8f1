//! Keeps a cache below its size limit.
//!
//! Every run that uses a cache holds a shared lock on its folder. The last to leave gets the lock to itself, and
//! only then is anything removed.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Diagnostic, Result, files, scratch};

const DEFAULT_MEGABYTES: u64 = 2048;
/// The folders that grow.
const PRUNED: [&str; 3] = ["blobs", "entries", "generated"];
/// A marker file, which exists from the first write until the next pruning, and so outlasts a run that is killed.
const GROWN: &str = "grown";
/// The unit in which `stat` counts a file's blocks.
const BLOCK_BYTES: u64 = 512;

/// A cache that this process uses.
struct HeldCache {
    folder: PathBuf,
    lock: File,
    limit_bytes: u64,
}

static HELD: Mutex<Vec<HeldCache>> = Mutex::new(Vec::new());

/// A file that may be removed. The file that was used longest ago sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CachedFile {
    /// The time of the last read or write, in seconds and nanoseconds.
    last_use: (i64, i64),
    bytes: u64,
    path: PathBuf,
}

impl CachedFile {
    fn new(path: PathBuf, file: &Metadata) -> Self {
        let last_read = (file.atime(), file.atime_nsec());
        let last_write = (file.mtime(), file.mtime_nsec());
        Self { last_use: last_read.max(last_write), bytes: file.len().max(file.blocks() * BLOCK_BYTES), path }
    }
}

fn limit_bytes() -> Result<u64> {
    let written = std::env::var("CROSSCHECK_CACHE_MB").unwrap_or_default();
    let megabytes = if written.is_empty() {
        DEFAULT_MEGABYTES
    } else {
        let invalid = |_| Diagnostic::new(format!("CROSSCHECK_CACHE_MB is `{written}`, and not a whole number"));
        written.parse().map_err(invalid)?
    };
    Ok(megabytes.saturating_mul(1_000_000))
}

/// Keeps every run from removing anything from the cache until [`release`].
pub(super) fn hold(folder: &Path) -> Result<()> {
    let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
    if held.iter().all(|cache| cache.folder != folder) {
        let lock = File::open(folder).map_err(|error| Diagnostic::io("open", folder, error))?;
        // On a file system without locks no run gets a lock, so nothing is ever pruned.
        let _ = lock.lock_shared();
        held.push(HeldCache { folder: folder.to_owned(), lock, limit_bytes: limit_bytes()? });
    }
    Ok(())
}

pub(super) fn note_growth(folder: &Path) {
    let _ = File::create_new(folder.join(GROWN));
}

/// Leaves every cache, and prunes those that no other run holds. No file of a cache may be in use any more.
pub fn release() {
    for cache in HELD.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        if !cache.folder.join(GROWN).exists() {
            continue;
        }
        let is_last_user = cache.lock.unlock().is_ok() && cache.lock.try_lock().is_ok();
        if is_last_user {
            prune(&cache.folder, cache.limit_bytes);
        }
    }
}

/// Removes what killed runs have left, and past the limit the files that were used longest ago.
fn prune(folder: &Path, limit_bytes: u64) {
    let _ = fs::remove_dir_all(folder.join("scratch"));
    let mut cached = Vec::new();
    for entry in PRUNED.iter().flat_map(|name| files::entries(folder.join(name))) {
        if scratch::is_temporary(&entry.file_name()) {
            let _ = fs::remove_file(entry.path());
        } else if let Ok(file) = entry.metadata() {
            cached.push(CachedFile::new(entry.path(), &file));
        }
    }
    let mut total: u64 = cached.iter().map(|file| file.bytes).sum();
    if total > limit_bytes {
        // Going a little below the limit spares the next runs this work.
        let goal = limit_bytes / 5 * 4;
        cached.sort();
        for file in cached {
            if total > goal && fs::remove_file(file.path).is_ok() {
                total -= file.bytes;
            }
        }
    }
    let _ = fs::remove_file(folder.join(GROWN));
}
