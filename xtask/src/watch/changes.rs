//! Waits for files to be saved, made or removed in the folders that it watches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use walkdir::WalkDir;

use crate::base::{Diagnostic, Result, interrupt};

/// An editor saves in several steps. They are over after this long without one.
const QUIET: Duration = Duration::from_millis(40);

/// Each folder is watched by itself, so that build output costs no watches and wakes nobody.
pub struct Changes {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    watched: BTreeSet<PathBuf>,
    root: PathBuf,
    ignored: Vec<PathBuf>,
}

impl Changes {
    pub fn new(root: &Path, ignored: Vec<PathBuf>) -> Result<Self> {
        let (sender, events) = channel();
        let watcher = notify::recommended_watcher(sender).map_err(|error| Diagnostic::io("watch", root, error))?;
        let mut changes = Self { watcher, events, watched: BTreeSet::new(), root: root.to_owned(), ignored };
        changes.add_tree(root)?;
        Ok(changes)
    }

    fn is_ignored(&self, folder: &Path) -> bool {
        let is_hidden =
            folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "node_modules");
        let is_output = || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists());
        folder != self.root && (is_hidden || self.ignored.iter().any(|ignored| ignored == folder) || is_output())
    }

    pub fn add(&mut self, folder: &Path) -> Result<()> {
        if !self.watched.contains(folder) && folder.is_dir() {
            self.watcher
                .watch(folder, RecursiveMode::NonRecursive)
                .map_err(|error| Diagnostic::io("watch", folder, error))?;
            self.watched.insert(folder.to_owned());
        }
        Ok(())
    }

    /// Watches a folder and those below it, and gives their files. Each folder is listed after its watch has begun, so that none is missed.
    fn add_tree(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        if self.is_ignored(folder) {
            return Ok(files);
        }
        self.add(folder)?;
        for entry in WalkDir::new(folder).min_depth(1).max_depth(1).into_iter().flatten() {
            if entry.file_type().is_dir() {
                files.extend(self.add_tree(entry.path())?);
            } else {
                files.push(entry.into_path());
            }
        }
        Ok(files)
    }

    /// The files that were written, made or removed since the last call. There are none after an interrupt.
    pub fn next(&mut self) -> Result<Option<BTreeSet<PathBuf>>> {
        let mut changed = BTreeSet::new();
        while !interrupt::requested() {
            let event = match self.events.recv_timeout(QUIET) {
                Ok(event) => event.map_err(|error| Diagnostic::io("watch", &self.root, error))?,
                Err(_) if changed.is_empty() => continue,
                Err(_) => return Ok(Some(changed)),
            };
            if event.need_rescan() {
                changed.extend(self.add_tree(&self.root.clone())?);
            }
            if matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))) {
                continue;
            }
            for path in event.paths {
                // A folder that was removed or replaced has lost its watch.
                self.watched.retain(|folder| !folder.starts_with(&path));
                if path.is_dir() {
                    changed.extend(self.add_tree(&path)?);
                } else {
                    changed.insert(path);
                }
            }
        }
        Ok(None)
    }
}
