//! Drafts the settings of a project from the files of its repository.

use std::path::Path;

use minijinja::context;

use super::RepositoryFiles;
use super::lines::toml_list;
use crate::base::{Result, files};
use crate::codegen::render;

/// PULP-DSP's one public header, which includes the others.
const PULP_DSP_HEADER: &str = "plp_math.h";

/// `table` is the TOML table that the settings go into, and is empty for a file of their own. `python` is the
/// interpreter to name in them.
pub fn draft_settings(root: &Path, all_files: &RepositoryFiles, table: &str, python: Option<&str>) -> Result<String> {
    let is_pulp = all_files.has("testset.cfg");
    let library = all_files.without_programs(root);
    let makefile = files::read_text(&root.join("Makefile")).unwrap_or_default();
    let makefile_names_sources = library.library("c").any(|path| makefile.contains(&*path.to_string_lossy()));
    let mut include = include_folders(&library);
    if is_pulp && root.join("include").is_dir() {
        include.retain(|folder| folder == "include");
    }
    let headers = if is_pulp { public_headers(&library) } else { Vec::new() };
    let context = context! {
        table,
        is_pulp,
        python,
        from_makefile => is_pulp && makefile_names_sources,
        sources => toml_list(&source_patterns(&library)),
        include => toml_list(&include),
        headers => toml_list(&headers),
    };
    render("crosscheck.toml", context)
}

fn source_patterns(library: &RepositoryFiles) -> Vec<String> {
    let pattern =
        |top: &String| if top.is_empty() { "*.c".to_owned() } else { format!("{}/**/*.c", globset::escape(top)) };
    library.top_folders("c").iter().map(pattern).collect()
}

fn include_folders(library: &RepositoryFiles) -> Vec<String> {
    library.top_folders("h").into_iter().map(|top| if top.is_empty() { ".".to_owned() } else { top }).collect()
}

/// The names of the headers that lie directly in `include`.
fn public_headers(library: &RepositoryFiles) -> Vec<String> {
    let public = library.library("h").filter(|path| path.parent() == Some(Path::new("include")));
    let headers: Vec<String> = public.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
    if headers.iter().any(|header| header == PULP_DSP_HEADER) { vec![PULP_DSP_HEADER.to_owned()] } else { headers }
}
