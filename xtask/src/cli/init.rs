//! `init` writes the settings for the repository in the current folder, and on request its CI workflow.

use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::Exit;
use crate::base::output::say;
use crate::base::{Result, files};
use crate::config::Project;
use crate::config::tools::Tool;
use crate::scaffold::{RepositoryFiles, draft_settings, workflow_files};
use crate::workspace::{current_folder, install, program_name, venv};

const VENV: &str = ".venv";
const VENV_PYTHON: &str = ".venv/bin/python";

#[derive(Debug, Args)]
pub struct InitArgs {
    /// Also make a virtual environment for Python testsets
    #[arg(long)]
    install_tools: bool,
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
    let name = write_settings(&root, &repository, has_venv.then_some(VENV_PYTHON))?;
    let ignores_target = files::read_text(&root.join(".gitignore")).is_ok_and(|text| text.contains("target"));
    if root.join(".git").exists() && !ignores_target {
        say("builds and reports go to target/, which belongs in .gitignore");
    }
    let has_testsets = repository.has("testset.cfg") || repository.has("testset.toml");
    let next = if has_testsets { "test" } else { "new FUNCTION --header HEADER" };
    say(format!("wrote the settings to {name}; review them, then run: {} {next}", program_name()));
    Ok(Exit::Success)
}

/// The file that holds settings for `root` itself, even if they cannot be read.
fn existing_settings(root: &Path) -> Option<PathBuf> {
    let project = Project::find(root).ok().filter(|project| project.has_settings && project.root == root);
    let own_file = root.join("crosscheck.toml");
    project.map(|project| project.file).or(own_file.exists().then_some(own_file))
}

/// The settings go into the manifest of a Cargo workspace, or else into a file of their own. Gives that file's name.
fn write_settings(root: &Path, repository: &RepositoryFiles, python: Option<&str>) -> Result<&'static str> {
    let manifest = files::read_text(&root.join("Cargo.toml")).unwrap_or_default();
    if manifest.lines().any(|line| line.trim() == "[workspace]") {
        let settings = draft_settings(root, repository, "workspace.metadata.crosscheck", python)?;
        files::write_bytes(&root.join("Cargo.toml"), format!("{}\n\n{settings}", manifest.trim_end()))?;
        Ok("Cargo.toml")
    } else {
        files::write_bytes(&root.join("crosscheck.toml"), draft_settings(root, repository, "", python)?)?;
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
