//! Reads a compile_commands.json, which says how the user's own build compiles each source.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::includes::Directives;
use super::repository::other_folder;
use crate::base::{Result, SourceFile, files, response_files};
use crate::build::{Index, Linkage};
use crate::config::Sources;

/// The flags that change what C means. All others belong to the machine that the user has built for.
const KEPT_FLAGS: &[&str] = &["-std=", "-U", "-fwrapv", "-fno-strict-aliasing", "-fsigned-char", "-funsigned-char"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// Gives the library's sources in groups with equal settings. Tests, examples and programs are left out.
pub fn read_compile_commands(path: &Path, root: &Path) -> Result<Vec<Sources>> {
    let file = SourceFile::read(path, root)?;
    let entries: Vec<Entry> = serde_json::from_str(&file.text)
        .map_err(|error| file.at_line(error.line()).error(format!("this is no list of compile commands: {error}")))?;
    let mut groups: Vec<Sources> = Vec::new();
    for entry in entries {
        let folder = files::join(&file.folder, &entry.directory);
        let mut sources = library_sources(&files::join(&folder, &entry.file), root);
        sources.retain(|source| groups.iter().all(|group| !group.files.contains(source)));
        if sources.is_empty() {
            continue;
        }
        let words = entry.arguments.or_else(|| shlex::split(entry.command.as_deref()?));
        let unreadable = || file.at(0..0).error(format!("the command for {} cannot be read", entry.file.display()));
        let settings =
            settings_in(&response_files::expand(&words.ok_or_else(unreadable)?, &folder).words, &folder, root);
        let is_same = |group: &&mut Sources| {
            (&group.include, &group.defines, &group.flags) == (&settings.include, &settings.defines, &settings.flags)
        };
        match groups.iter_mut().find(is_same) {
            Some(group) => group.files.extend(sources),
            None => groups.push(Sources { files: sources, ..settings }),
        }
    }
    if groups.is_empty() {
        let error = file.at(0..0).error("none of these commands compiles a source of a library that exists here");
        return Err(error.hint("write the file anew in this copy of the repository, or delete it"));
    }
    Ok(groups)
}

/// The source itself, or the sources that it only includes, or none if it is no part of the library.
fn library_sources(source: &Path, root: &Path) -> Vec<PathBuf> {
    let is_compiled = source.extension().is_some_and(|kind| ["c", "S", "s"].iter().any(|known| kind == *known));
    // A build may generate sources in its own folder.
    let is_other =
        source.strip_prefix(root).ok().and_then(other_folder).is_some_and(|folder| !folder.ends_with("build"));
    let is_program = || Index::new(vec![source.to_owned()]).definition(0, "main") == Some(Linkage::Global);
    if !is_compiled || is_other || !source.is_file() || is_program() {
        return Vec::new();
    }
    let directives = Directives::of(source);
    if directives.only_includes_sources(source) { directives.included_sources(source) } else { vec![source.to_owned()] }
}

/// The settings in the `words` of a command that runs in `folder`.
fn settings_in(words: &[String], folder: &Path, root: &Path) -> Sources {
    let mut settings = Sources::default();
    for option in ["-iquote", "-I", "-isystem"] {
        for path in response_files::values_of(option, words).map(|path| files::join(folder, path)) {
            // The system's own headers are those of another compiler.
            if path.is_dir() && !path.starts_with("/usr/include") && !settings.include.contains(&path) {
                settings.include.push(path);
            }
        }
    }
    for define in response_files::values_of("-D", words) {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        if name.contains('(') {
            settings.flags.push(format!("-D{define}"));
        } else {
            settings.defines.retain(|earlier| !earlier.starts_with(&format!("{name}=")));
            settings.defines.push(format!("{name}={value}"));
        }
    }
    for header in response_files::values_of("-include", words) {
        let path = files::join(folder, header);
        let name = if path.is_file() { files::way(root, &path) } else { header.to_owned() };
        settings.flags.push(format!("-include{name}"));
    }
    settings.flags.extend(
        words.iter().filter(|word| *word != "-U" && KEPT_FLAGS.iter().any(|kept| word.starts_with(kept))).cloned(),
    );
    settings
}
