//! A fingerprint is a hash of the present state of some [`Inputs`]. A cached result holds while its fingerprint does.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Cache, Inputs, Key, Memo, Search, files};

/// The cache remembers the hash of a file of this size or more, such as a compiler or the C library.
const LARGE_FILE_BYTES: u64 = 256 << 10;
/// A file that is younger than this could be written again without its times changing.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// A path may start with one of these, although no folder lists them.
const NEVER_LISTED: [&str; 3] = ["..", ".", "/"];

/// The state of the file system as one run sees it. Each file is read once, and each folder listed once.
pub struct Fingerprints {
    started: SystemTime,
    cache: Option<Cache>,
    contents: Memo<OsString, Option<Key>>,
    listings: Memo<OsString, Arc<HashSet<OsString>>>,
}

fn last_change(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

impl Fingerprints {
    /// `started` is a time before any tool of this run has read anything.
    pub fn new(cache: Option<Cache>, started: SystemTime) -> Self {
        Self { started, cache, contents: Memo::default(), listings: Memo::default() }
    }

    /// The hash of a file, or `None` where there is no file. All folders have one hash.
    pub fn content(&self, path: &Path) -> Option<Key> {
        self.contents.get(path.into(), || self.read_content(path))
    }

    fn read_content(&self, path: &Path) -> Option<Key> {
        let file = fs::metadata(path).ok()?;
        if !file.is_file() {
            return Some(Key::of(file.file_type()));
        }
        if file.len() >= LARGE_FILE_BYTES {
            return self.large_content(path, &file);
        }
        fs::read(path).ok().map(|bytes| Key::of_bytes(&bytes))
    }

    fn large_content(&self, path: &Path, file: &Metadata) -> Option<Key> {
        let stamp = Key::of((path, file.dev(), file.ino(), file.len(), file.modified().ok(), last_change(file)));
        if let Some(known) = self.cache.as_ref().and_then(|cache| cache.get(stamp)) {
            return Some(known);
        }
        let content = File::open(path).and_then(Key::of_reader).ok()?;
        if let Some(cache) = &self.cache
            && last_change(file) + SETTLING_TIME < self.started
        {
            // A full cache costs only time.
            let _ = cache.put(stamp, &content);
        }
        Some(content)
    }

    /// The fingerprint changes when any of the inputs changes, appears or goes.
    pub fn of(&self, inputs: &Inputs) -> Key {
        let files: Vec<_> = inputs.files.iter().map(|file| self.content(file)).collect();
        let found: Vec<_> = inputs.searches.iter().map(|search| self.found_by(search)).collect();
        let listings: Vec<_> = inputs.listings.iter().map(|folder| self.sorted_listing(folder)).collect();
        let variables: Vec<_> = inputs.variables.iter().map(std::env::var_os).collect();
        Key::of((files, found, listings, variables))
    }

    /// The fingerprint to store with a fresh result. There is none if an input was saved during this run, since the
    /// tool may have seen it as it was before.
    pub fn to_store(&self, inputs: &Inputs) -> Option<Key> {
        let fingerprint = self.of(inputs);
        let found = inputs.searches.iter().flat_map(|search| self.found_by(search)).map(|(path, _)| path);
        let mut files = inputs.files.iter().cloned().chain(found);
        let is_fresh = |file: &Metadata| last_change(file) >= self.started;
        let has_fresh_file = files.any(|path| fs::metadata(path).is_ok_and(|file| !file.is_dir() && is_fresh(&file)));
        let has_fresh_listing = inputs.listings.iter().any(|path| fs::metadata(path).is_ok_and(|file| is_fresh(&file)));
        if has_fresh_file || has_fresh_listing { None } else { Some(fingerprint) }
    }

    /// The hash of each file of `inputs` that exists. Unlike two fingerprints, two such maps tell which file differs.
    pub fn by_file(&self, inputs: &Inputs) -> BTreeMap<PathBuf, Key> {
        let mut hashes = BTreeMap::new();
        for file in &inputs.files {
            if let Some(content) = self.content(file) {
                hashes.insert(file.clone(), content);
            }
        }
        for search in &inputs.searches {
            hashes.extend(self.found_by(search));
        }
        hashes
    }

    /// Every file that a search could find, with its hash.
    fn found_by(&self, search: &Search) -> Vec<(PathBuf, Key)> {
        let first_parts: Vec<_> = search.names.iter().map(|name| name.iter().next().unwrap_or_default()).collect();
        let mut found = Vec::new();
        for folder in &search.folders {
            // The listing spares a system call for each of the many names that are not there.
            let listing = self.listing(folder);
            for (name, &first_part) in search.names.iter().zip(&first_parts) {
                let may_exist = listing.contains(first_part) || NEVER_LISTED.iter().any(|&part| first_part == part);
                if !may_exist {
                    continue;
                }
                let path = folder.join(name);
                if let Some(content) = self.content(&path) {
                    found.push((path, content));
                }
            }
        }
        found
    }

    fn listing(&self, folder: &Path) -> Arc<HashSet<OsString>> {
        let names = || files::entries(folder).map(|entry| entry.file_name());
        self.listings.get(folder.into(), || Arc::new(names().collect()))
    }

    fn sorted_listing(&self, folder: &Path) -> (Option<Key>, Vec<OsString>) {
        let mut names: Vec<OsString> = self.listing(folder).iter().cloned().collect();
        names.sort();
        (self.content(folder), names)
    }
}
