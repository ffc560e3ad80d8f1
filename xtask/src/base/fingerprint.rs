//! Whether the files that a compilation read would still be the ones read, and still say the same.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::base::{Key, Memo};

/// Each file is read once in a run.
pub struct Fingerprints {
    started: SystemTime,
    contents: Memo<PathBuf, Option<Key>>,
    listings: Memo<PathBuf, Arc<HashSet<OsString>>>,
}

impl Fingerprints {
    pub fn new() -> Self {
        Self { started: SystemTime::now(), contents: Memo::default(), listings: Memo::default() }
    }

    pub fn content(&self, path: &Path) -> Option<Key> {
        self.contents.get(path.to_owned(), || fs::read(path).ok().map(|bytes| Key::of_bytes(&bytes)))
    }

    /// Covers the contents of `files`, and any namesake in the `search` folders that might hide one of them.
    pub fn of(&self, files: &[PathBuf], search: &[PathBuf]) -> Key {
        let listings: Vec<_> = search.iter().map(|folder| self.listing(folder)).collect();
        let of_file = |file: &PathBuf| {
            let mut namesakes = Vec::new();
            let mut parts = file.iter();
            while let (rest, Some(first)) = (parts.as_path(), parts.next()) {
                // The file itself does not count: a generated one may be newer than its folder's listing.
                let is_other = |path: PathBuf| path != *file && self.content(&path).is_some();
                let has_it = |&at: &usize| listings[at].contains(first) && is_other(search[at].join(rest));
                namesakes.extend((0..search.len()).filter(has_it));
            }
            (self.content(file), namesakes)
        };
        Key::of(files.iter().map(of_file).collect::<Vec<_>>())
    }

    fn listing(&self, folder: &Path) -> Arc<HashSet<OsString>> {
        let names = || fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        self.listings.get(folder.to_owned(), || Arc::new(names().collect()))
    }

    /// A file that was saved during this run may differ from its fingerprint, or from what the compiler read.
    pub fn changed_during_run(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|file| {
            SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32) >= self.started
        })
    }
}

/// The prerequisites in a compiler's `-MD` output.
pub fn read_depfile(text: &str) -> Vec<PathBuf> {
    let prerequisites = text.split_once(": ").map_or("", |(_, rest)| rest);
    let unescaped = prerequisites.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    unescaped.split([' ', '\n']).filter(|word| !word.is_empty()).map(|word| word.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depfile_escapes_are_undone() {
        let files = read_depfile("object: /my\\ lib/a.c \\\n /x/\\#1/$$b.h\n");
        assert_eq!(files, [Path::new("/my lib/a.c"), Path::new("/x/#1/$b.h")]);
    }
}
