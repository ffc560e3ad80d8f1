//! Finds testset files and gives each its id.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::{Diagnostic, Result, files};
use crate::config::Project;

#[derive(Debug, Clone)]
pub struct Found {
    pub id: String,
    pub path: PathBuf,
}

impl Found {
    /// Whether it is a Python testset, or seems to have a Python reference.
    pub fn may_need_python(&self) -> bool {
        self.is_python() || crate::base::files::read_text(&self.path).is_ok_and(|text| text.contains("python"))
    }

    pub fn is_python(&self) -> bool {
        self.path.extension().is_none_or(|kind| kind != "toml")
    }

    /// The id that it has once the project has settings.
    pub fn id_under_settings(&self, project: &Project) -> String {
        id_in(files::relative(self.path.parent().unwrap_or(&project.root), &project.root), &self.path)
    }

    pub(super) fn named_by_index(path: PathBuf, project: &Project) -> Self {
        Self { id: id_of(&path, project, false), path }
    }
}

/// `Some("")` for a folder's own testset, `Some(NAME)` for `NAME.testset.toml`.
fn name_of(path: &Path) -> Option<&str> {
    match path.file_name()?.to_str()? {
        "testset.toml" | "testset.cfg" => Some(""),
        other => other.strip_suffix(".testset.toml").filter(|name| !name.is_empty() && !name.starts_with('.')),
    }
}

fn is_searched(entry: &DirEntry, project: &Project) -> bool {
    let path = entry.path();
    let is_build_output = || {
        path == project.root.join("target")
            || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| path.join(mark).exists())
    };
    let is_other_project = || path != project.root && path.join("crosscheck.toml").exists();
    entry.depth() == 0
        || !entry.file_type().is_dir()
        || !(entry.file_name().as_encoded_bytes().starts_with(b".") || is_build_output() || is_other_project())
}

/// The testsets under `paths`, which are absolute, in the order of their ids.
pub fn discover(project: &Project, paths: &[PathBuf]) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_file() && name_of(path).is_none() {
            return Err(Diagnostic::new(format!("{} is not a testset", path.display()))
                .hint("a testset's file is named testset.toml, NAME.testset.toml or testset.cfg"));
        }
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(|entry| is_searched(entry, project))
        {
            match entry {
                Ok(entry) if name_of(entry.path()).is_some() => files.push(entry.into_path()),
                Ok(_) => {}
                // A dangling or circular link hides no testset.
                Err(error) if error.io_error().is_none_or(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
                Err(error) => return Err(Diagnostic::io("search", path, error)),
            }
        }
    }
    files.sort();
    files.dedup();
    let ids = |own_name: bool| -> Vec<Found> {
        let found = files.iter().map(|path| Found { id: id_of(path, project, own_name), path: path.clone() });
        let mut found: Vec<Found> = found.collect();
        found.sort_by(|a, b| a.id.cmp(&b.id));
        found
    };
    let clash = |found: &[Found]| found.windows(2).position(|pair| pair[0].id == pair[1].id);
    let found = Some(ids(!project.has_settings)).filter(|found| clash(found).is_none()).unwrap_or_else(|| ids(false));
    match clash(&found).map(|at| (&found[at], &found[at + 1])) {
        Some((a, b)) => Err(Diagnostic::new(format!(
            "{} and {} would both have the id `{}`: rename one",
            a.path.display(),
            b.path.display(),
            a.id
        ))),
        None => Ok(found),
    }
}

fn id_of(path: &Path, project: &Project, own_name: bool) -> String {
    let folder = path.parent().unwrap_or(&project.root);
    let folder = if own_name || (folder == project.root && !project.has_settings) {
        folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    } else {
        files::relative(folder, &project.root)
    };
    id_in(folder, path)
}

fn id_in(folder: String, path: &Path) -> String {
    match (folder.as_str(), name_of(path).or(path.file_stem().and_then(|stem| stem.to_str())).unwrap_or("")) {
        ("", "") => ".".to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        (folder, name) => format!("{folder}/{name}"),
    }
}
