//! `new` drafts a testset for a function that a header declares.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::args::SetupArgs;
use super::exit::Exit;
use crate::base::output::say;
use crate::base::{Diagnostic, Result, files, text};
use crate::build::Index;
use crate::config::{Project, Sources};
use crate::input::headers::require_libclang;
use crate::scaffold::{Family, RepositoryFiles, Surroundings, draft};
use crate::workspace::{Workspace, install, program_name};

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
    let setup = SetupArgs { install_tools: args.install_tools, ..SetupArgs::default() };
    let workspace = Workspace::open(&setup.request(&[]))?;
    let project = &workspace.project;
    install::require([workspace.header_compiler()], args.install_tools)?;
    install::offer_libclang(args.install_tools)?;
    require_libclang()?;

    let header = args.header.display().to_string();
    let own = settings_for_header(&workspace, &header)?;
    let family = Family::find(&args.function, &workspace.headers().of_testset(&own)?.prototypes, &header)?;
    let folder = match &args.out {
        Some(out) => files::join(&workspace.here, out),
        None => usual_testsets_folder(project).join(&family.stem),
    };
    let file = folder.join("testset.toml");
    if file.exists() {
        let error = Diagnostic::new(format!("{} exists already", workspace.shown(&file)));
        return Err(error.hint("choose another folder with --out"));
    }

    let is_in_library = !defining_sources(&family, project.library.files.clone()).is_empty();
    let sources = if is_in_library { Vec::new() } else { defining_sources(&family, repository_sources(project)) };
    let from_testset = |paths: &[PathBuf]| paths.iter().map(|path| files::way(&folder, path)).collect();
    let surroundings =
        Surroundings { sources: from_testset(&sources), include: from_testset(&own.include), headers: own.headers };
    let mut draft = draft(&family, &surroundings)?;
    if !is_in_library && sources.is_empty() && family.members[0].prototype.is_own {
        let doubt = "`sources`: no C file here seems to define it, which is right only if the header does";
        draft.review.insert(0, doubt.to_owned());
    }
    files::write_bytes(&file, &draft.text)?;

    let names = text::join(family.members.iter().map(|member| &member.prototype.name), ", ");
    say(format!("wrote {} for {names}", workspace.shown(&file)));
    if !family.left_out.is_empty() {
        say(format!("left out, since they are declared otherwise: {}", family.left_out.join(", ")));
    }
    say(format!("review:\n{}", text::join(draft.review.iter().map(|item| format!("  - {item}")), "\n")));
    say(format!("to run it: {} test {}", program_name(), text::shell_word(&files::way(&workspace.here, &folder))));
    Ok(Exit::Success)
}

/// Gives the `headers` and `include` that a testset needs, beside the library's, to see the header that the user wrote.
fn settings_for_header(workspace: &Workspace, written: &str) -> Result<Sources> {
    if written.contains(['"', '\n']) {
        return Err(Diagnostic::new("`#include` cannot name a header with a quote or a newline in its path"));
    }
    let library = &workspace.project.library;
    let searched = std::iter::once(&workspace.here).chain(&library.include);
    let found = searched.map(|folder| files::join(folder, written)).find(|path| path.is_file());
    let mut own = Sources::default();
    let name = match &found {
        // The header may be one of the compiler's.
        None => Path::new(written),
        Some(path) => library.include.iter().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or_else(|| {
            // A header that is not on the include path brings its own folder.
            own.include.extend(path.parent().map(Path::to_owned));
            Path::new(path.file_name().unwrap_or_default())
        }),
    };
    let name = name.display().to_string();
    if !library.headers.contains(&name) {
        own.headers.push(name);
    }
    Ok(own)
}

fn usual_testsets_folder(project: &Project) -> PathBuf {
    match project.testsets.first() {
        Some(folder) if *folder != project.root => folder.clone(),
        _ => project.root.join("tests"),
    }
}

fn repository_sources(project: &Project) -> Vec<PathBuf> {
    RepositoryFiles::of(&project.root).library("c").map(|path| project.root.join(path)).collect()
}

/// Gives those of `sources` that seem to define a member of the family.
fn defining_sources(family: &Family, sources: Vec<PathBuf>) -> Vec<PathBuf> {
    let index = Index::new(sources);
    let members = family.members.iter().map(|member| &member.prototype.name);
    let found: BTreeSet<usize> = members.flat_map(|name| index.candidates(name)).copied().collect();
    found.into_iter().map(|number| index.files[number].clone()).collect()
}
