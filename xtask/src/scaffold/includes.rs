//! Reads the `#include` lines of a repository's C, and finds the folders in which those lines must be looked up.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::{files, text};

/// A header of the repository with one of these names must not hide the C library's.
const STANDARD_HEADERS: &[&str] = &[
    "assert.h",
    "complex.h",
    "ctype.h",
    "errno.h",
    "fenv.h",
    "float.h",
    "inttypes.h",
    "limits.h",
    "math.h",
    "setjmp.h",
    "signal.h",
    "stdarg.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "time.h",
];

pub struct Include {
    pub name: String,
    /// The macros that the conditions around the line test, with those of the earlier branches. The last is the nearest.
    pub tested_macros: Vec<String>,
}

/// What the preprocessor is told in one file.
pub struct Directives {
    pub includes: Vec<Include>,
    /// Whether the file has anything but directives and comments.
    has_code: bool,
}

impl Directives {
    pub fn of(file: &Path) -> Self {
        let whole = files::source_text(Path::new(""), &file.to_string_lossy()).replace("\\\n", " ");
        let mut directives = Self { includes: Vec::new(), has_code: false };
        let mut conditions: Vec<Vec<String>> = Vec::new();
        for line in text::without_c_comments(&whole).lines().map(str::trim) {
            let Some(directive) = line.strip_prefix('#') else {
                directives.has_code |= !line.is_empty();
                continue;
            };
            let mut words = directive.split(|c| !text::is_word_char(c)).filter(|word| text::is_identifier(word));
            let keyword = words.next().unwrap_or("");
            let macros = words.filter(|word| *word != "defined").map(str::to_owned);
            match keyword {
                "if" | "ifdef" | "ifndef" => conditions.push(macros.collect()),
                "elif" => conditions.last_mut().into_iter().for_each(|tested| tested.extend(macros.clone())),
                "endif" => drop(conditions.pop()),
                "include" => {
                    // A line that names its header through a macro tells nothing.
                    if let Some(name) = directive.split(['"', '<', '>']).nth(1).filter(|name| !name.is_empty()) {
                        directives.includes.push(Include { name: name.to_owned(), tested_macros: conditions.concat() });
                    }
                }
                _ => {}
            }
        }
        directives
    }

    /// The sources that `file`, whose directives these are, includes.
    pub fn included_sources(&self, file: &Path) -> Vec<PathBuf> {
        let names = self.includes.iter().map(|one| &one.name).filter(|name| name.ends_with(".c"));
        names.map(|name| files::join(file.parent().unwrap_or(file), name)).filter(|path| path.is_file()).collect()
    }

    /// Whether `file` is a source that only includes others, so that linking it too would define everything twice.
    pub fn only_includes_sources(&self, file: &Path) -> bool {
        !self.has_code
            && self.includes.iter().any(|one| one.name.ends_with(".c"))
            && !self.included_sources(file).is_empty()
    }
}

/// Whether an `#include` in `file` finds its header beside that file, in one of `folders`, or in the C library.
pub fn is_found(name: &str, file: &Path, folders: &[PathBuf]) -> bool {
    let mut searched = file.parent().into_iter().chain(folders.iter().map(PathBuf::as_path));
    STANDARD_HEADERS.contains(&name) || searched.any(|folder| folder.join(name).is_file())
}

/// The folders that let `sources`, and all that those include, find their `headers`. All paths are absolute.
pub fn include_folders(sources: &[PathBuf], headers: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = Vec::new();
    for file in sources.iter().chain(headers) {
        for Include { name, .. } in Directives::of(file).includes {
            if is_found(&name, file, &folders) {
                continue;
            }
            let depth = Path::new(&name).iter().count();
            let shared = |header: &&PathBuf| header.iter().zip(file).take_while(|(a, b)| a == b).count();
            let nearest = headers.iter().filter(|header| header.ends_with(&name)).rev().max_by_key(shared);
            folders.extend(nearest.and_then(|header| header.ancestors().nth(depth)).map(Path::to_owned));
        }
    }
    // A testset must be able to name a header that only its neighbours include, or nothing does.
    let mut others: Vec<&Path> =
        BTreeSet::from_iter(headers.iter().filter_map(|header| header.parent())).into_iter().collect();
    others.sort_by_key(|folder| folder.iter().count());
    for folder in others {
        if !folders.iter().any(|known| folder.starts_with(known)) {
            folders.push(folder.to_owned());
        }
    }
    folders.sort_by_key(|folder| !is_public_folder(folder));
    folders
}

/// Whether a folder's name says that it holds the headers for a library's users.
pub fn is_public_folder(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| ["include", "inc"].iter().any(|usual| name.eq_ignore_ascii_case(usual)))
}
