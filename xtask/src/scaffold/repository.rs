//! A look at the files of a repository.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::build::Index;

/// Folders whose C is not the library.
const ASIDE: &[&str] = &["target", "build", "node_modules", "test", "tests", "testsets", "example", "examples", "docs"];

/// The repository's files, relative to its root.
pub struct RepositoryFiles(Vec<PathBuf>);

impl RepositoryFiles {
    pub fn of(root: &Path) -> Self {
        let is_searched = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "target")
        };
        let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        Self(entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())).collect())
    }

    /// Without the top folders that hold a program, unless they are all there is.
    pub fn without_programs(&self, root: &Path) -> Self {
        let sources: Vec<&PathBuf> = self.library("c").collect();
        let index = Index::new(sources.iter().map(|path| root.join(path)).collect());
        let programs = index.candidates("main").iter().map(|&member| sources[member]);
        let tops = programs.filter_map(|path| path.parent()?.iter().next());
        let tops: Vec<_> =
            tops.filter(|top| !["src", "source", "lib"].iter().any(|name| top.eq_ignore_ascii_case(name))).collect();
        let rest = Self(self.0.iter().filter(|path| !tops.iter().any(|top| path.starts_with(top))).cloned().collect());
        if rest.library("c").next().is_some() { rest } else { Self(self.0.clone()) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|path| path.ends_with(name))
    }

    pub fn files<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.0.iter().filter(move |path| path.extension().is_some_and(|kind| kind == extension))
    }

    /// The library's files of one kind.
    pub fn library<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.files(extension).filter(|path| !ASIDE.iter().any(|folder| path.starts_with(folder)))
    }

    /// For each file, its first folder, or nothing where it lies in the root.
    pub fn top_folders(&self, extension: &str) -> Vec<String> {
        let top = |path: &PathBuf| {
            path.parent().and_then(|folder| folder.iter().next()).unwrap_or_default().to_string_lossy().into_owned()
        };
        let mut folders: Vec<String> = self.library(extension).map(top).collect();
        folders.sort();
        folders.dedup();
        folders
    }
}
