//! Temporary files and folders, which a later run removes if this one is killed.
//!
//! Each has its maker's process id in its name, and is locked. It is abandoned when the process is gone and the lock
//! is free: either sign alone can mislead, across containers or just after it was made.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::sync::Once;

use super::{Diagnostic, Result};

const PREFIX: &str = ".crosscheck-";

pub(super) fn prefix() -> String {
    format!("{PREFIX}{}-", std::process::id())
}

pub(super) fn is_temporary(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

pub fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let maker = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-')?.0.parse::<u32>().ok());
        let is_plain = entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file());
        if maker.is_some_and(|maker| is_plain && !Path::new(&format!("/proc/{maker}")).exists())
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}

/// A folder for a child to work in, removed when it is dropped.
pub struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        static SWEPT: Once = Once::new();
        let parent = std::env::temp_dir();
        SWEPT.call_once(|| remove_abandoned(&parent));
        let make = || {
            let folder = tempfile::Builder::new().prefix(&prefix()).tempdir()?;
            let lock = File::open(folder.path())?;
            let _ = lock.try_lock();
            std::io::Result::Ok(Self { folder, _lock: lock })
        };
        make().map_err(|error| Diagnostic::io("make a folder in", &parent, error))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
