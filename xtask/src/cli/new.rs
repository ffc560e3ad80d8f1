//! `new`: a testset for a function that a header declares.

use std::path::PathBuf;

use clap::Args;

use super::args::SetupArgs;
use super::commands::program_name;
use super::exit::Exit;
use super::output::say;
use super::survey::Survey;
use super::workspace::Workspace;
use crate::base::{Diagnostic, Result, files, text};
use crate::build::Index;
use crate::config::Sources;
use crate::headers::require_libclang;
use crate::scaffold::{Family, Surroundings, draft};

#[derive(Debug, Args)]
pub struct NewArgs {
    /// Its name, with or without a version's suffix
    function: String,
    /// The header that declares it: a path, or a name on the include path
    #[arg(long, value_name = "HEADER")]
    header: PathBuf,
    /// The testset's folder [default: FUNCTION in the project's first folder of testsets, or in `tests`]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Install the compiler and libclang through apt if they are missing
    #[arg(long)]
    install_tools: bool,
}

pub fn new(args: &NewArgs) -> Result<Exit> {
    let workspace = Workspace::open(&[], &SetupArgs { install_tools: args.install_tools, ..SetupArgs::default() })?;
    let (Workspace { project, here, .. }, library) = (&workspace, &workspace.project.library);
    super::install::require([workspace.header_compiler()].into_iter(), args.install_tools)?;
    super::install::offer_libclang(args.install_tools)?;
    require_libclang()?;
    let written = args.header.display().to_string();
    if written.contains(['"', '\n']) {
        return Err(Diagnostic::new("`#include` cannot name a header with a quote or a newline in its path"));
    }
    let path = [here]
        .into_iter()
        .chain(&library.include)
        .map(|folder| files::join(folder, &written))
        .find(|path| path.is_file());
    let on_path =
        |path: &PathBuf| library.include.iter().find_map(|folder| Some(path.strip_prefix(folder).ok()?.to_owned()));
    let short = path.as_ref().map_or(Some(args.header.clone()), on_path).map(|name| name.display().to_string());
    // A header that is not on the include path brings its own folder.
    let include =
        Vec::from_iter(path.as_ref().filter(|_| short.is_none()).and_then(|path| Some(path.parent()?.to_owned())));
    let name = short.unwrap_or_else(|| args.header.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let headers = Vec::from_iter((!library.headers.contains(&name)).then_some(name));
    let own = Sources { include, headers, ..Sources::default() };
    let family = Family::find(&args.function, &*workspace.headers().of_testset(&own)?, &written)?;

    let usual = project.testsets.first().filter(|folder| **folder != project.root).cloned();
    let usual = usual.unwrap_or_else(|| project.root.join("tests")).join(&family.stem);
    let folder = args.out.as_ref().map_or(usual, |out| files::join(here, out));
    let file = folder.join("testset.toml");
    if file.exists() {
        return Err(Diagnostic::new(format!("{} exists already", workspace.shown(&file)))
            .hint("choose another folder with --out"));
    }
    let definers = |index: &Index| -> Vec<PathBuf> {
        let mut found: Vec<usize> =
            family.members.iter().flat_map(|(_, one)| index.candidates(&one.name)).copied().collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| index.files[at].clone()).collect()
    };
    let is_in_library = !definers(&Index::new(library.files.clone())).is_empty();
    let others = || Survey::of(&project.root).library("c").map(|path| project.root.join(path)).collect();
    let sources = if is_in_library { Vec::new() } else { definers(&Index::new(others())) };
    let seen = |paths: &[PathBuf]| paths.iter().map(|path| files::way(&folder, path)).collect();
    let mut draft =
        draft(&family, &Surroundings { sources: seen(&sources), include: seen(&own.include), headers: own.headers })?;
    if !is_in_library && sources.is_empty() && family.members[0].1.is_own {
        draft.review.insert(
            0,
            "`sources`: no C file here seems to define it, which is right only if the header does".to_owned(),
        );
    }
    files::write_bytes(&file, &draft.text)?;

    let names = text::join(family.members.iter().map(|(_, one)| &one.name), ", ");
    say(format!("wrote {} for {names}", workspace.shown(&file)));
    if !family.left_out.is_empty() {
        say(format!("left out, since they are declared otherwise: {}", family.left_out.join(", ")));
    }
    say(format!("review:\n{}", text::join(draft.review.iter().map(|item| format!("  - {item}")), "\n")));
    say(format!("to run it: {} test {}", program_name(), text::shell_word(&files::way(here, &folder))));
    Ok(Exit::Success)
}
