//! Lists the files of a user's repository, and guesses which of them make up the library.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::build::Index;

/// The top folders whose C is taken to be no part of the library.
const OTHER_FOLDERS: &[&str] =
    &["target", "build", "node_modules", "test", "tests", "testsets", "example", "examples", "docs"];

/// The top folders that are taken to hold the library, even if they also hold a `main`.
const LIBRARY_FOLDERS: &[&str] = &["src", "source", "lib"];

/// The repository's files, relative to its root.
#[derive(Clone)]
pub struct RepositoryFiles(Vec<PathBuf>);

impl RepositoryFiles {
    pub fn of(root: &Path) -> Self {
        let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        let relative_path = |entry: DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_owned());
        Self(entries.filter_map(relative_path).collect())
    }

    /// Leaves out the top folders that hold a program, unless no C would be left.
    pub fn without_programs(&self, root: &Path) -> Self {
        let sources: Vec<&PathBuf> = self.library("c").collect();
        let index = Index::new(sources.iter().map(|path| root.join(path)).collect());
        let mut rest = self.clone();
        for &program in index.candidates("main") {
            if let Some(folder) = top_folder(sources[program])
                && !LIBRARY_FOLDERS.iter().any(|name| folder.eq_ignore_ascii_case(name))
            {
                rest.0.retain(|path| !path.starts_with(folder));
            }
        }
        let has_sources = rest.library("c").next().is_some();
        if has_sources { rest } else { self.clone() }
    }

    /// Whether any folder has a file of this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|path| path.ends_with(name))
    }

    pub fn files<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.0.iter().filter(move |path| path.extension().is_some_and(|own| own == extension))
    }

    /// The library's files that have this extension.
    pub fn library<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.files(extension).filter(|path| !OTHER_FOLDERS.iter().any(|folder| path.starts_with(folder)))
    }

    /// The top folders that hold the library's files with this extension. An empty name stands for the root itself.
    pub fn top_folders(&self, extension: &str) -> BTreeSet<String> {
        let folders = self.library(extension).map(|path| top_folder(path).unwrap_or_default());
        folders.map(|folder| folder.to_string_lossy().into_owned()).collect()
    }
}

fn is_searched(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    entry.depth() == 0 || (!is_hidden && entry.file_name() != "target")
}

/// The first folder of a relative path. A file in the root has none.
fn top_folder(path: &Path) -> Option<&OsStr> {
    path.parent()?.iter().next()
}
