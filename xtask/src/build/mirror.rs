//! A [`Mirror`] is a temporary copy of the user's folders, in which some files have another text.
//!
//! Every other file is a link to the user's own. The compiler runs in the mirror of the project's root and is given
//! relative paths, so it finds an edited header wherever it found the original, and two mirrors give equal objects.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::compile::Flags;
use crate::base::{Cache, Diagnostic, Result, files};

/// Generated C lies in this folder of the mirrored root.
const GENERATED_FOLDER: &str = ".crosscheck-generated";

/// The text that each edited file has, by the file's canonical path.
pub type Edits = HashMap<PathBuf, Vec<u8>>;

pub struct Mirror<'a> {
    /// The folder that stands for the root of the file system.
    pub top: PathBuf,
    pub root: &'a Path,
    pub cache: &'a Cache,
}

impl Mirror<'_> {
    /// Makes the folder in which the compiler runs.
    pub fn make_root(&self) -> Result<PathBuf> {
        let folder = self.place_of(self.root);
        fs::create_dir_all(&folder).map_err(|error| Diagnostic::io("write", &folder, error))?;
        Ok(folder)
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        self.top.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Puts `file` into the mirror, unless it is there. `edited` is the text that it has there, if that is another.
    pub fn add(&self, file: &Path, edited: Option<&[u8]>) -> Result<()> {
        let place = self.place_of(file);
        if !files::join(&place, "").starts_with(&self.top) {
            return Err(Diagnostic::new(format!("the path {} leads above the root folder", file.display())));
        }
        match create(&place, file, edited) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(Diagnostic::io("write", &place, error)),
            _ => Ok(()),
        }
    }

    /// Puts generated C into the mirror, and gives its name there. Such C names some of `headers` by their whole paths.
    pub fn add_generated<'h>(&self, source: &Path, headers: impl Iterator<Item = &'h Path>) -> Result<PathBuf> {
        let mut code = files::read_text(source).map_err(|error| Diagnostic::io("read", source, error))?;
        for header in headers {
            let mirrored = Path::new("..").join(self.name_of(header));
            code = code.replace(&format!("\"{}\"", header.display()), &format!("\"{}\"", mirrored.display()));
        }
        let name = Path::new(GENERATED_FOLDER).join(source.file_name().unwrap_or_default());
        self.add(&self.root.join(&name), Some(code.as_bytes()))?;
        Ok(name)
    }

    /// How the compiler names a source or a folder of the mirror. What the cache holds is not mirrored.
    pub fn name_of(&self, path: &Path) -> PathBuf {
        if self.cache.holds(path) || path.is_relative() {
            return path.to_owned();
        }
        Path::new(".").join(files::way(self.root, path))
    }

    /// The same flags for the mirror. The user's own folders stay on the include path, for the headers of the system.
    pub fn flags_for(&self, flags: &Flags) -> Flags {
        let written = flags.rest.iter().filter_map(|word| word.strip_prefix("-I")).filter(|folder| !folder.is_empty());
        let folders: Vec<&Path> = flags.include.iter().map(PathBuf::as_path).chain(written.map(Path::new)).collect();
        let mirrored = folders.iter().map(|folder| self.name_of(folder));
        Flags { include: mirrored.chain(flags.include.iter().cloned()).collect(), rest: flags.rest.clone() }
    }
}

/// An edited text goes only into a new file, so that it is never written through a link.
fn create(place: &Path, original: &Path, edited: Option<&[u8]>) -> io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(place))?;
    match edited {
        Some(text) => File::create_new(place)?.write_all(text),
        None => symlink(original, place),
    }
}
