//! Lists the files of a user's repository, and guesses which of them make up the library.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::includes::Directives;
use crate::build::Index;

/// The folders whose C is taken to be no part of the library, in any letter case and at any depth.
const OTHER_FOLDERS: &[&str] = &[
    "target",
    "build",
    "node_modules",
    "test",
    "tests",
    "testing",
    "testsets",
    "unittest",
    "unittests",
    "example",
    "examples",
    "benchmark",
    "benchmarks",
    "doc",
    "docs",
    "documentation",
    "scripts",
    "cmakefiles",
];

/// The top folders that are taken to hold the library, even if they also hold a `main`.
const LIBRARY_FOLDERS: &[&str] = &["src", "source", "lib"];

/// A folder whose C includes one of these headers binds the library to another language.
const HEADERS_OF_BINDINGS: &[&str] = &["Python.h", "jni.h", "mex.h", "node_api.h", "lua.h", "quickjs.h", "ruby.h"];

/// The repository's files, relative to its root.
#[derive(Clone)]
pub struct RepositoryFiles(Vec<PathBuf>);

impl RepositoryFiles {
    pub fn of(root: &Path) -> Self {
        let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        let relative_path = |entry: DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_owned());
        Self(entries.filter_map(relative_path).collect())
    }

    /// Leaves out the top folders that hold a program or a binding, unless no C would be left.
    pub fn without_programs(&self, root: &Path) -> Self {
        let sources: Vec<&PathBuf> = self.library("c").collect();
        let index = Index::new(sources.iter().map(|path| root.join(path)).collect());
        let is_binding = |path: &&PathBuf| {
            Directives::of(&root.join(path)).includes.iter().any(|one| HEADERS_OF_BINDINGS.contains(&one.name.as_str()))
        };
        let programs = index.candidates("main").iter().map(|&program| sources[program]);
        let bindings = self.library("c").chain(self.library("h")).filter(is_binding);
        let mut rest = self.clone();
        for folder in programs.chain(bindings).filter_map(|path| top_folder(path)) {
            if !LIBRARY_FOLDERS.iter().any(|name| folder.eq_ignore_ascii_case(name)) {
                rest.0.retain(|path| !path.starts_with(folder));
            }
        }
        let has_sources = rest.library("c").next().is_some();
        if has_sources { rest } else { self.clone() }
    }

    /// Whether any folder has a file of this name.
    pub fn has(&self, name: &str) -> bool {
        self.nearest(name).is_some()
    }

    /// The file of this name that lies nearest to the root.
    pub fn nearest(&self, name: &str) -> Option<&PathBuf> {
        self.0.iter().filter(|path| path.ends_with(name)).min_by_key(|path| path.iter().count())
    }

    pub fn files<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.0.iter().filter(move |path| path.extension().is_some_and(|own| own == extension))
    }

    /// The library's files that have this extension.
    pub fn library<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.files(extension).filter(|path| other_folder(path).is_none())
    }

    /// The top folders that hold the library's files with this extension. An empty path stands for the root itself.
    pub fn top_folders(&self, extension: &str) -> BTreeSet<PathBuf> {
        self.library(extension).map(|path| top_folder(path).unwrap_or_default().into()).collect()
    }
}

/// The outermost folder above a file that holds tests, examples or the like.
pub fn other_folder(file: &Path) -> Option<&Path> {
    let is_other = |name: &OsStr| OTHER_FOLDERS.iter().any(|other| name.eq_ignore_ascii_case(other));
    file.ancestors().skip(1).filter(|folder| folder.file_name().is_some_and(is_other)).last()
}

fn is_searched(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    entry.depth() == 0 || (!is_hidden && entry.file_name() != "target")
}

/// The first folder of a relative path. A file in the root has none.
fn top_folder(path: &Path) -> Option<&OsStr> {
    path.parent()?.iter().next()
}
