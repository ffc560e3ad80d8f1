//! C sources and how to compile them: the keys that `[library]` and a testset share.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use crate::base::{Node, NodeValue, Result, SourceFile, Table, files, text};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Sources {
    pub files: Vec<PathBuf>,
    pub include: Vec<PathBuf>,
    /// What a call stub includes: a name to search for, or a whole path.
    pub headers: Vec<String>,
    /// `NAME` or `NAME=VALUE`
    pub defines: Vec<String>,
    pub flags: Vec<String>,
}

impl Sources {
    pub const KEYS: &[&str] = &["sources", "sources_from", "exclude", "include", "headers", "defines", "flags"];

    pub fn read(table: &Table) -> Result<Self> {
        let mut files = table.or_default("sources", source_files)?;
        files.extend(table.or_default("sources_from", named_in)?);
        let exclude = table.or_default("exclude", |node| node.each(|node| Ok(Pattern::read(node)?.matcher)))?;
        let mut seen = HashSet::new();
        files.retain(|file| {
            !exclude.iter().any(|glob| file.ancestors().any(|path| glob.is_match(path))) && seen.insert(file.clone())
        });
        Ok(Self {
            files,
            include: table.or_default("include", |node| node.each(include_folder))?,
            headers: table.or_default("headers", read_headers)?,
            defines: table.or_default("defines", defines)?,
            flags: table.or_default("flags", Node::strings)?,
        })
    }
}

fn include_folder(node: &Node) -> Result<PathBuf> {
    let path = node.path()?;
    if path.is_dir() { Ok(path) } else { Err(node.at.error(format!("there is no folder {}", path.display()))) }
}

/// A header beside the file that names it is taken from there. Any other is left to the include path.
pub fn read_headers(list: &Node) -> Result<Vec<String>> {
    list.each(|node| {
        let path = node.path()?;
        let header = if path.is_file() { path.to_string_lossy().into_owned() } else { node.string()? };
        if header.is_empty() || header.contains(['"', '\n', '\r']) {
            return Err(node
                .at
                .error("`#include` cannot name this header: it is empty, or holds a quote or a newline"));
        }
        Ok(header)
    })
}

fn defines(node: &Node) -> Result<Vec<String>> {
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
    depth: usize,
    matcher: GlobMatcher,
}

impl Pattern {
    fn read(node: &Node) -> Result<Self> {
        let written = node.text()?;
        let wildcard = written.find(['*', '?', '[', '{']).unwrap_or(written.len());
        let (literal, wild) = written.split_at(written[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let folder = files::join(&node.at.file.folder, literal);
        let glob = Path::new(&globset::escape(&folder.to_string_lossy()).replace('\\', r"\\")).join(wild);
        let glob = GlobBuilder::new(glob.to_string_lossy().trim_end_matches('/')).literal_separator(true).build();
        let matcher = glob.map_err(|error| node.at.error(error.kind().to_string()))?.compile_matcher();
        Ok(Self { folder, depth: if wild.contains("**") { usize::MAX } else { wild.split('/').count() }, matcher })
    }
}

/// The files that a list of paths and globs names. Each must name at least one.
pub fn source_files(list: &Node) -> Result<Vec<PathBuf>> {
    let expand = |node: &Node| {
        if node.path()?.is_file() {
            return Ok(vec![node.path()?]);
        }
        let pattern = Pattern::read(node)?;
        let found: Vec<PathBuf> = (WalkDir::new(&pattern.folder).max_depth(pattern.depth).follow_links(true))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file() && pattern.matcher.is_match(entry.path()))
            .map(walkdir::DirEntry::into_path)
            .collect();
        if found.is_empty() { Err(node.at.error(format!("no file matches `{}`", node.text()?))) } else { Ok(found) }
    };
    Ok(list.each(expand)?.concat())
}

/// Every `.c` path that a Makefile or the like names outside its comments, and that exists.
fn named_in(node: &Node) -> Result<Vec<PathBuf>> {
    let file = SourceFile::read(&node.path()?, &node.at.file.folder).map_err(|error| node.at.error(error.message))?;
    let found: Vec<PathBuf> = (file.text.lines())
        .flat_map(|line| line.split('#').next())
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || "\\\"'=(),;:".contains(c)))
        .filter(|word| word.ends_with(".c"))
        .map(|word| files::join(&file.folder, word.trim_start_matches('/')))
        .filter(|path| path.is_file())
        .collect();
    if found.is_empty() { Err(node.at.error(format!("{} names no .c file that exists", file.name))) } else { Ok(found) }
}
