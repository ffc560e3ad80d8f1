//! Works out a shard's [`Origin`] from the workspace, the whole plan and what the shard has read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Workspace;
use crate::base::{Inputs, Key, files};
use crate::config::{KnownFailure, Suppression};
use crate::plan::WholePlan;
use crate::report::Origin;

/// Files with these extensions may be included or imported by a test of any shard.
const INCLUDED: [&str; 3] = ["h", "inc", "py"];

/// Gives a digest of a file. A checkout with other line ends has the same sources.
fn content(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    let key = match std::str::from_utf8(&bytes) {
        Ok(text) => Key::of(text.replace("\r\n", "\n")),
        Err(_) => Key::of_bytes(&bytes),
    };
    Some(key.to_string())
}

/// Lists the files that a test may include or import, down to `depth` folders below `folder`.
fn included_files(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !(entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "target")
    };
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().filter_entry(is_searched).flatten();
    entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| INCLUDED.iter().any(|kind| path.extension() == Some(kind.as_ref())))
}

/// `read` are the inputs of the shard's own programs and Python results.
pub fn origin(workspace: &Workspace, whole: &WholePlan, read: &[&Inputs]) -> Origin {
    let project = &workspace.project;
    let archive = workspace.request.setup.libraries.iter().map(|path| files::join(&workspace.here, path));
    let listed: Vec<PathBuf> = project.library.files.iter().chain(&whole.files).cloned().chain(archive).collect();

    let mut known: BTreeSet<PathBuf> = listed.iter().cloned().collect();
    let beside: BTreeSet<&Path> = listed.iter().filter_map(|file| file.parent()).collect();
    let on_path: BTreeSet<&PathBuf> = project.library.include.iter().chain(&whole.include).collect();
    known.extend(beside.into_iter().flat_map(|folder| included_files(folder, 1)));
    known.extend(on_path.into_iter().flat_map(|folder| included_files(folder, usize::MAX)));
    known.extend(read.iter().flat_map(|inputs| inputs.users_files(&project.root)).map(|file| files::join(file, "")));

    let mut origin = Origin { platform: workspace.platform.identity().to_string(), ..Origin::default() };
    for file in known {
        origin.files.extend(content(&file).map(|content| (files::way(&project.root, &file), content)));
    }
    let contents: BTreeSet<_> = listed.iter().map(|file| origin.files.get(&files::way(&project.root, file))).collect();
    origin.listed = Key::of(contents).to_string();
    for device in &whole.devices {
        origin.devices.entry(device.name.clone()).or_insert_with(|| device.identity().to_string());
    }
    let known_failures: Vec<Key> = project.known_failures.iter().map(KnownFailure::identity).collect();
    let suppressions: Vec<Key> = project.suppressions.iter().map(Suppression::identity).collect();
    origin.excuses = Key::of((known_failures, suppressions)).to_string();
    origin
}
