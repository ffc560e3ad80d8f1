//! Makes temporary files and folders, which a later run removes if this run is killed.
//!
//! Each file or folder has its maker's process id in its name, and is locked. It is abandoned when the process is gone
//! and the lock is free: either sign alone can mislead, across containers or just after the file was made.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::Path;
use std::sync::Once;

use super::{Diagnostic, Result, files};

const PREFIX: &str = ".crosscheck-";

pub(super) fn prefix() -> String {
    format!("{PREFIX}{}-", std::process::id())
}

pub(super) fn is_temporary(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

/// Removes the temporary files and folders that killed runs have left in `folder`.
pub fn remove_abandoned(folder: &Path) {
    for entry in files::entries(folder) {
        if is_abandoned(&entry) && fs::remove_file(entry.path()).is_err() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(entry: &DirEntry) -> bool {
    let Some(maker) = maker_of(&entry.file_name()) else { return false };
    let is_plain = entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file());
    let is_maker_alive = Path::new(&format!("/proc/{maker}")).exists();
    is_plain && !is_maker_alive && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
}

/// The process id in the name of a temporary file.
fn maker_of(name: &OsStr) -> Option<u32> {
    let rest = name.to_str()?.strip_prefix(PREFIX)?;
    let (process_id, _) = rest.split_once('-')?;
    process_id.parse().ok()
}

/// A folder for a child to work in. Dropping the `Scratch` removes the folder.
pub struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        static SWEPT: Once = Once::new();
        let parent = std::env::temp_dir();
        SWEPT.call_once(|| remove_abandoned(&parent));
        Self::make().map_err(|error| Diagnostic::io("make a folder in", &parent, error))
    }

    fn make() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(&prefix()).tempdir()?;
        let lock = File::open(folder.path())?;
        let _ = lock.try_lock();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
