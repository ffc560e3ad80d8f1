//! Reads the keys that `[library]` and a testset share, which name C sources and say how to compile them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use crate::base::{Node, NodeValue, Result, SourceFile, Table, files, text};

/// Some sources, with the settings that they are compiled with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Sources {
    pub files: Vec<PathBuf>,
    pub include: Vec<PathBuf>,
    /// What a call stub includes: a name to search for, or a whole path.
    pub headers: Vec<String>,
    /// The macros, each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub flags: Vec<String>,
    /// Some of the library's files, with the settings that only those get.
    pub groups: Vec<Sources>,
}

impl Sources {
    pub const KEYS: &[&str] = &["sources", "sources_from", "exclude", "include", "headers", "defines", "flags"];

    pub fn read(table: &Table) -> Result<Self> {
        let mut files = table.or_default("sources", source_files)?;
        files.extend(table.or_default("sources_from", sources_named_in)?);
        let exclude = read_exclude(table)?;
        files.retain(|file| !is_excluded(file, &exclude));
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        Ok(Self {
            files,
            include: table.or_default("include", |node| node.each(include_folder))?,
            headers: table.or_default("headers", read_headers)?,
            defines: table.or_default("defines", read_defines)?,
            flags: table.or_default("flags", Node::strings)?,
            groups: Vec::new(),
        })
    }

    /// Reads the table `[library]`. The files of its groups are the library's too.
    pub fn read_library(node: &Node) -> Result<Self> {
        let table = node.table(&[Self::KEYS, &["groups"]].concat())?;
        let read_group = |node: &Node| {
            let group = node.table(&["sources", "exclude", "include", "defines", "flags"])?;
            group.require("sources").and_then(|_| Self::read(group))
        };
        let mut library =
            Self { groups: table.or_default("groups", |list| list.each(read_group))?, ..Self::read(table)? };
        let exclude = read_exclude(table)?;
        let mut seen: HashSet<PathBuf> = library.files.iter().cloned().collect();
        let grouped = library.groups.iter().flat_map(|group| &group.files);
        library
            .files
            .extend(grouped.filter(|file| !is_excluded(file, &exclude) && seen.insert(file.to_path_buf())).cloned());
        Ok(library)
    }
}

fn read_exclude(table: &Table) -> Result<Vec<GlobMatcher>> {
    table.or_default("exclude", |node| node.each(|node| Ok(Pattern::read(node)?.matcher)))
}

/// Whether a glob matches `file`, or a folder above `file`.
fn is_excluded(file: &Path, globs: &[GlobMatcher]) -> bool {
    globs.iter().any(|glob| file.ancestors().any(|path| glob.is_match(path)))
}

fn include_folder(node: &Node) -> Result<PathBuf> {
    let path = node.path()?;
    if path.is_dir() { Ok(path) } else { Err(node.at.error(format!("there is no folder {}", path.display()))) }
}

pub fn read_headers(list: &Node) -> Result<Vec<String>> {
    list.each(read_header)
}

/// A header beside the file that names it is taken from there. Any other header is left to the include path.
fn read_header(node: &Node) -> Result<String> {
    let path = node.path()?;
    let header = if path.is_file() { path.to_string_lossy().into_owned() } else { node.string()? };
    if header.is_empty() || header.contains(['"', '\n', '\r']) {
        return Err(node.at.error("`#include` cannot name this header: it is empty, or holds a quote or a newline"));
    }
    Ok(header)
}

fn read_defines(node: &Node) -> Result<Vec<String>> {
    let mut defines = Vec::new();
    for entry in &node.map()?.entries {
        if !text::is_identifier(&entry.key) {
            return Err(entry.key_at.error(format!("`{}` is not a C identifier", entry.key)));
        }
        let value = match &entry.node.value {
            NodeValue::Text(_) => entry.node.string()?,
            NodeValue::Integer(number) => number.to_string(),
            NodeValue::Float(number) => format!("{number:?}"),
            NodeValue::Boolean(boolean) => u8::from(*boolean).to_string(),
            _ => return Err(entry.node.expected("a number, a string or a boolean")),
        };
        defines.push(format!("{}={value}", entry.key));
    }
    Ok(defines)
}

/// A glob, split where its first wildcard stands.
struct Pattern {
    folder: PathBuf,
    /// How far below `folder` a match can lie.
    depth: usize,
    matcher: GlobMatcher,
}

impl Pattern {
    fn read(node: &Node) -> Result<Self> {
        let written = node.text()?;
        let wildcard = written.find(['*', '?', '[', '{']).unwrap_or(written.len());
        let folder_end = written[..wildcard].rfind('/').map_or(0, |slash| slash + 1);
        let (literal, wild) = written.split_at(folder_end);
        let folder = files::join(&node.at.file.folder, literal);
        let depth = if wild.contains("**") { usize::MAX } else { wild.split('/').count() };

        let escaped_folder = globset::escape(&folder.to_string_lossy()).replace('\\', r"\\");
        let whole = Path::new(&escaped_folder).join(wild);
        let glob = GlobBuilder::new(whole.to_string_lossy().trim_end_matches('/')).literal_separator(true).build();
        let matcher = glob.map_err(|error| node.at.error(error.kind().to_string()))?.compile_matcher();
        Ok(Self { folder, depth, matcher })
    }

    fn matching_files(&self) -> Vec<PathBuf> {
        let walk = WalkDir::new(&self.folder).max_depth(self.depth).follow_links(true).sort_by_file_name();
        let mut found = Vec::new();
        for entry in walk.into_iter().flatten() {
            if entry.file_type().is_file() && self.matcher.is_match(entry.path()) {
                found.push(entry.into_path());
            }
        }
        found
    }
}

/// The files that a list of paths and globs names. Each item must name at least one file.
pub fn source_files(list: &Node) -> Result<Vec<PathBuf>> {
    Ok(list.each(files_of_path_or_glob)?.concat())
}

fn files_of_path_or_glob(node: &Node) -> Result<Vec<PathBuf>> {
    let path = node.path()?;
    if path.is_file() {
        return Ok(vec![path]);
    }
    let found = Pattern::read(node)?.matching_files();
    if found.is_empty() {
        return Err(node.at.error(format!("no file matches `{}`", node.text()?)));
    }
    Ok(found)
}

/// Every `.c` path that a Makefile or the like names outside its comments, and that exists.
fn sources_named_in(node: &Node) -> Result<Vec<PathBuf>> {
    let file = SourceFile::read(&node.path()?, &node.at.file.folder).map_err(|error| node.at.error(error.message))?;
    let is_separator = |c: char| c.is_whitespace() || "\\\"'=(),;:".contains(c);
    let mut found = Vec::new();
    for line in file.text.lines() {
        let before_comment = line.split('#').next().unwrap_or("");
        for word in before_comment.split(is_separator).filter(|word| word.ends_with(".c")) {
            let path = files::join(&file.folder, word.trim_start_matches('/'));
            if path.is_file() {
                found.push(path);
            }
        }
    }
    if found.is_empty() {
        return Err(node.at.error(format!("{} names no .c file that exists", file.name)));
    }
    Ok(found)
}
