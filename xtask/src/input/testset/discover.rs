//! Finds the files of testsets, and gives each testset its id.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::{Diagnostic, Result, files};
use crate::config::Project;

/// The file of a testset, which has not been read yet.
#[derive(Debug, Clone)]
pub struct Found {
    pub id: String,
    pub path: PathBuf,
}

/// How much of its folder's path a testset's id has.
#[derive(Clone, Copy, PartialEq)]
enum IdStyle {
    /// The id has the folder's own name. Only a project without settings uses this style.
    FolderName,
    /// The id has the path from the project's root.
    PathFromRoot,
}

impl Found {
    /// Whether the testset is written in Python, or seems to have a Python reference.
    pub fn may_need_python(&self) -> bool {
        self.is_python() || files::read_text(&self.path).is_ok_and(|text| text.contains("python"))
    }

    pub fn is_python(&self) -> bool {
        self.path.extension().is_none_or(|extension| extension != "toml")
    }

    /// The id that the testset has once the project has settings.
    pub fn id_under_settings(&self, project: &Project) -> String {
        let folder = self.path.parent().unwrap_or(&project.root);
        join_id(&files::relative(folder, &project.root), &self.path)
    }

    pub(super) fn named_by_index(path: PathBuf, project: &Project) -> Self {
        Self::new(path, project, IdStyle::PathFromRoot)
    }

    fn new(path: PathBuf, project: &Project, style: IdStyle) -> Self {
        let folder = path.parent().unwrap_or(&project.root);
        let is_bare_root = folder == project.root && !project.has_settings;
        let folder_part = if style == IdStyle::FolderName || is_bare_root {
            folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
        } else {
            files::relative(folder, &project.root)
        };
        Self { id: join_id(&folder_part, &path), path }
    }
}

/// Gives the testsets under `paths`, which are absolute, in the order of their ids.
pub fn discover(project: &Project, paths: &[PathBuf]) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(testset_files_under(path, project)?);
    }
    files.sort();
    files.dedup();

    if !project.has_settings {
        let found = with_ids(&files, project, IdStyle::FolderName);
        if first_clash(&found).is_none() {
            return Ok(found);
        }
    }
    let found = with_ids(&files, project, IdStyle::PathFromRoot);
    if let Some([first, second]) = first_clash(&found) {
        let both = format!("{} and {}", first.path.display(), second.path.display());
        return Err(Diagnostic::new(format!("{both} would both have the id `{}`: rename one", first.id)));
    }
    Ok(found)
}

fn testset_files_under(path: &Path, project: &Project) -> Result<Vec<PathBuf>> {
    if path.is_file() && testset_name(path).is_none() {
        let error = Diagnostic::new(format!("{} is not a testset", path.display()));
        return Err(error.hint("a testset's file is named testset.toml, NAME.testset.toml or testset.cfg"));
    }
    let mut files = Vec::new();
    let entries = WalkDir::new(path).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| is_searched(entry, project)) {
        match entry {
            Ok(entry) if testset_name(entry.path()).is_some() => files.push(entry.into_path()),
            Ok(_) => {}
            // A dangling or circular link hides no testset.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == ErrorKind::NotFound) => {}
            Err(error) => return Err(Diagnostic::io("search", path, error)),
        }
    }
    Ok(files)
}

/// The search leaves out hidden folders, build output and other projects, unless the user has named the folder.
fn is_searched(entry: &DirEntry, project: &Project) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return true;
    }
    let folder = entry.path();
    let holds = |name: &str| folder.join(name).exists();
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_build_output = folder == project.root.join("target") || holds("CACHEDIR.TAG") || holds("pyvenv.cfg");
    let is_other_project = folder != project.root && holds("crosscheck.toml");
    !is_hidden && !is_build_output && !is_other_project
}

/// The name in `NAME.testset.toml`, or an empty name for a folder's own testset. Any other file has no name.
fn testset_name(path: &Path) -> Option<&str> {
    match path.file_name()?.to_str()? {
        "testset.toml" | "testset.cfg" => Some(""),
        other => other.strip_suffix(".testset.toml").filter(|name| !name.is_empty() && !name.starts_with('.')),
    }
}

/// Gives each file its id, and sorts the files by those ids.
fn with_ids(files: &[PathBuf], project: &Project, style: IdStyle) -> Vec<Found> {
    let mut found: Vec<Found> = files.iter().map(|path| Found::new(path.clone(), project, style)).collect();
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found
}

/// Finds two testsets with one id, among testsets that are sorted by id.
fn first_clash(found: &[Found]) -> Option<&[Found; 2]> {
    found.array_windows().find(|[first, second]| first.id == second.id)
}

fn join_id(folder_part: &str, path: &Path) -> String {
    // An index file may name a file that is not called testset.cfg.
    let file_stem = path.file_stem().and_then(|stem| stem.to_str());
    let name = testset_name(path).or(file_stem).unwrap_or("");
    match (folder_part, name) {
        ("", "") => ".".to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{folder_part}/{name}"),
    }
}
