//! `init` writes the settings for the repository in the current folder, and on request its CI workflow.

use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::Exit;
use crate::base::output::say;
use crate::base::{Result, files, text};
use crate::config::tools::Tool;
use crate::config::{Project, Sources};
use crate::scaffold::{RepositoryFiles, SettingsDrafter, read_compile_commands, workflow_files};
use crate::workspace::{current_folder, install, program_name, venv};

const VENV: &str = ".venv";
const VENV_PYTHON: &str = ".venv/bin/python";

#[derive(Debug, Args)]
pub struct InitArgs {
    /// Also make a virtual environment for Python testsets
    #[arg(long)]
    install_tools: bool,
    /// Take the sources and their flags from this file [default: the nearest compile_commands.json, if there is one]
    #[arg(long, value_name = "FILE")]
    compile_commands: Option<PathBuf>,
    /// Also write a GitHub Actions workflow
    #[arg(long)]
    github: bool,
    /// crosscheck's git URL for the workflow, with #REVISION to pin it
    #[arg(long, value_name = "URL", requires = "github")]
    source: Option<String>,
}

pub fn init(args: &InitArgs) -> Result<Exit> {
    let root = current_folder()?;
    if args.github {
        write_workflow(&root, args.source.as_deref())?;
    }
    let repository = RepositoryFiles::of(&root);
    let has_python_testsets = repository.has("gen_stimuli.py");
    let makes_venv = args.install_tools && has_python_testsets;
    if makes_venv {
        install::require([Tool::cross_compiler()], true)?;
        venv::make(&root.join(VENV), &root)?;
    }
    if let Some(file) = existing_settings(&root) {
        let advice = if makes_venv { format!("; it should have `python = \"{VENV_PYTHON}\"`") } else { String::new() };
        say(format!("{} has settings already, and is left as it is{advice}", files::relative(&file, &root)));
        return Ok(Exit::Success);
    }

    let has_venv = has_python_testsets && root.join(VENV_PYTHON).exists();
    let name = write_settings(&SettingsDrafter {
        root: &root,
        all_files: &repository,
        compile_commands: compile_commands(args, &root, &repository)?,
        python: has_venv.then_some(VENV_PYTHON),
    })?;
    let ignores_target = files::read_text(&root.join(".gitignore")).is_ok_and(|text| text.contains("target"));
    if root.join(".git").exists() && !ignores_target {
        say("builds and reports go to target/, which belongs in .gitignore");
    }
    let has_testsets = repository.has("testset.cfg") || repository.has("testset.toml");
    let next = if has_testsets { "test" } else { "new --all" };
    say(format!("wrote the settings to {name}; review them, then run: {} {next}", program_name()));
    Ok(Exit::Success)
}

/// Reads the file that the user has named, or else one that lies about. That one may be left over from any build.
fn compile_commands(args: &InitArgs, root: &Path, repository: &RepositoryFiles) -> Result<Option<Vec<Sources>>> {
    let Some(path) = args.compile_commands.as_ref().or(repository.nearest("compile_commands.json")) else {
        return Ok(None);
    };
    match read_compile_commands(&files::join(root, path), root) {
        Ok(groups) => {
            say(format!("took the sources, their defines and their include folders from {}", path.display()));
            Ok(Some(groups))
        }
        Err(error) if args.compile_commands.is_none() => {
            text::warn(&format!("{} is not used: {}", path.display(), error.message));
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// The file that holds settings for `root` itself, even if they cannot be read.
fn existing_settings(root: &Path) -> Option<PathBuf> {
    let project = Project::find(root).ok().filter(|project| project.has_settings && project.root == root);
    let own_file = root.join("crosscheck.toml");
    project.map(|project| project.file).or(own_file.exists().then_some(own_file))
}

/// The settings go into the manifest of a Cargo workspace, or else into a file of their own. Gives that file's name.
fn write_settings(drafter: &SettingsDrafter<'_>) -> Result<&'static str> {
    let root = drafter.root;
    let manifest = files::read_text(&root.join("Cargo.toml")).unwrap_or_default();
    if manifest.lines().any(|line| line.trim() == "[workspace]") {
        let settings = drafter.draft("workspace.metadata.crosscheck")?;
        files::write_bytes(&root.join("Cargo.toml"), format!("{}\n\n{settings}", manifest.trim_end()))?;
        Ok("Cargo.toml")
    } else {
        files::write_bytes(&root.join("crosscheck.toml"), drafter.draft("")?)?;
        Ok("crosscheck.toml")
    }
}

fn write_workflow(root: &Path, source: Option<&str>) -> Result<()> {
    let is_xtask = program_name() != "crosscheck";
    for (name, text) in workflow_files(is_xtask, source)? {
        if root.join(name).exists() {
            say(format!("{name} exists already, and is left as it is"));
        } else {
            files::write_bytes(&root.join(name), text)?;
            say(format!("wrote {name}"));
        }
    }
    if !is_xtask && source.is_none() {
        say("put crosscheck's git URL in SOURCE in the workflow, or in the repository variable CROSSCHECK_GIT");
        say("pull requests from forks get no variables, and then take the crosscheck that the base branch has cached");
    }
    Ok(())
}
