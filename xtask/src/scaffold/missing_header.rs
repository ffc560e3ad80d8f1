//! Finds a remedy for a header that a library includes and does not have.
//!
//! A library for one family of chips often includes that family's header. The header may lie elsewhere in the same Git
//! repository, or a macro may ask for portable C instead. The library's own build may also make the header.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::RepositoryFiles;
use super::includes::{Directives, Include, is_found};
use crate::base::{files, process};
use crate::config::Sources;
use crate::config::tools::Tool;

/// The files in which a repository may say which macros its users set.
const INSTRUCTIONS: &[&str] = &["README.md", "README", "Makefile", "CMakeLists.txt"];
/// Autoconf, CMake and Meson make a header from a file that has one of these after the header's name.
const ENDINGS_OF_TEMPLATES: &[&str] = &[".in", ".cmake", ".cmake.in", ".meson"];
/// So many headers are given to the compiler, at most.
const MOST_TRIED: usize = 8;

pub enum Remedy {
    /// A folder outside the project that has the header.
    Folder(PathBuf),
    /// The library's build makes the header from this template.
    Configure { header: String, template: PathBuf },
    /// A macro without which the library includes the header.
    Macro { name: String, header: String },
}

/// `headers` are the library's, and the most public come first. Without a compiler for the host there is no answer.
pub fn find_remedy(root: &Path, all_files: &RepositoryFiles, headers: &[PathBuf], library: &Sources) -> Option<Remedy> {
    let compiler = Tool::host_compiler().find()?;
    let compiles = |header: &Path, flag: Option<String>| {
        let mut command = Command::new(&compiler);
        command.current_dir(root).args(["-fsyntax-only", "-w", "-xc", "-include", "stdint.h"]).arg(header);
        command.args(library.include.iter().map(|folder| format!("-I{}", folder.display())));
        command.args(library.defines.iter().map(|define| format!("-D{define}"))).args(flag);
        process::run(command).is_ok_and(|finished| finished.status.success())
    };
    let instructions = INSTRUCTIONS.iter().filter_map(|name| all_files.nearest(name));
    let instructions: String = instructions.filter_map(|file| files::read_text(&root.join(file)).ok()).collect();

    // The header that the most others include matters the most.
    let directives: Vec<Directives> = headers.iter().map(|header| Directives::of(header)).collect();
    let includers = |header: &Path| {
        directives.iter().flat_map(|all| &all.includes).filter(|one| header.ends_with(&one.name)).count()
    };
    let mut suspects: Vec<(&PathBuf, &Include)> = Vec::new();
    for (header, own) in headers.iter().zip(&directives) {
        let is_missing =
            |one: &&Include| !one.tested_macros.is_empty() && !is_found(&one.name, header, &library.include);
        suspects.extend(own.includes.iter().filter(is_missing).map(|include| (header, include)));
    }
    suspects.sort_by_cached_key(|(header, _)| std::cmp::Reverse(includers(header)));
    for (header, include) in suspects.into_iter().take(MOST_TRIED) {
        if compiles(header, None) {
            return None;
        }
        let template_of = |ending: &&str| all_files.nearest(&format!("{}{ending}", include.name));
        if let Some(template) = ENDINGS_OF_TEMPLATES.iter().find_map(template_of) {
            return Some(Remedy::Configure { header: include.name.clone(), template: template.clone() });
        }
        let mut folders = folders_around(root, &include.name).into_iter();
        if let Some(folder) = folders.find(|folder| compiles(header, Some(format!("-I{}", folder.display())))) {
            return Some(Remedy::Folder(folder));
        }
        let mut candidates: Vec<&String> = include.tested_macros.iter().rev().collect();
        candidates.sort_by_key(|name| !instructions.contains(&format!("-D{name}")));
        candidates.retain(|name| !is_include_guard(name, header));
        if let Some(name) = candidates.into_iter().find(|name| compiles(header, Some(format!("-D{name}")))) {
            return Some(Remedy::Macro { name: name.clone(), header: include.name.clone() });
        }
    }
    None
}

/// The folders that have a header, in the Git repository of which the project is only a part.
fn folders_around(root: &Path, name: &str) -> Vec<PathBuf> {
    let repository = root.ancestors().find(|folder| folder.join(".git").exists());
    let Some(repository) = repository.filter(|repository| *repository != root) else { return Vec::new() };
    let all = RepositoryFiles::of(repository);
    let depth = Path::new(name).iter().count();
    let headers = all.library("h").filter(|header| header.ends_with(name));
    headers.filter_map(|header| Some(repository.join(header.ancestors().nth(depth)?))).take(MOST_TRIED).collect()
}

/// A header defines its own guard, which would make the header empty.
fn is_include_guard(name: &str, header: &Path) -> bool {
    let text = files::read_text(header).unwrap_or_default();
    text.lines().any(|line| line.split_whitespace().take(2).eq(["#define", name]))
}
