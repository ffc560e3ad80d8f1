//! An [`Overlay`] gives some of the user's sources another text for one build, such as a mutant's.
//!
//! The user's files are never written: `source_copy` says how the other text is compiled. An overlay applies where a
//! file is compiled as a source. A file that another file includes is read from the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The replacement texts, by the path that `Sources::files` has for each source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Overlay(BTreeMap<PathBuf, Arc<str>>);

impl Overlay {
    /// Has `text` compiled in place of the source at `path`.
    #[cfg_attr(not(test), expect(dead_code, reason = "mutation testing will build overlays"))]
    pub fn replace(&mut self, path: PathBuf, text: &str) {
        self.0.insert(path, text.into());
    }

    pub(super) fn replaces_any_of(&self, files: &[PathBuf]) -> bool {
        self.0.keys().any(|path| files.contains(path))
    }

    /// The source at `path`, as a build with this overlay sees it.
    pub(super) fn source<'a>(&'a self, path: &'a Path) -> Source<'a> {
        Source { path, replacement: self.0.get(path).map(Arc::as_ref) }
    }
}

/// A file to compile, and the text that is compiled in its place, if any.
#[derive(Clone, Copy, Hash)]
pub struct Source<'a> {
    pub path: &'a Path,
    pub replacement: Option<&'a str>,
}

impl<'a> Source<'a> {
    pub fn on_disk(path: &'a Path) -> Self {
        Self { path, replacement: None }
    }
}

#[cfg(test)]
mod tests;
