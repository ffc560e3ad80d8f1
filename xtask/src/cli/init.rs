//! `init`: settings for the repository in the current folder.

use std::path::Path;

use minijinja::{Value, context};

use super::exit::Exit;
use super::output::say;
use super::survey::Survey;
use super::workspace::current_folder;
use super::{commands, install, venv};
use crate::base::{Result, files};
use crate::codegen::render;
use crate::config::Project;
use crate::config::tools::Tool;
use crate::scaffold::workflow_files;

const VENV: &str = ".venv";

fn toml_list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<toml_edit::Array>().to_string()
}

fn settings(root: &Path, survey: &Survey, table: &str, has_venv: bool) -> Result<String> {
    let makefile = files::read_text(&root.join("Makefile")).unwrap_or_default();
    let is_pulp = survey.has("testset.cfg");
    let survey = survey.without_programs(root);
    let pattern =
        |top: &String| if top.is_empty() { "*.c".to_owned() } else { format!("{}/**/*.c", globset::escape(top)) };
    let include = survey.top_folders("h").into_iter().map(|top| if top.is_empty() { ".".to_owned() } else { top });
    let public = survey.library("h").filter(|path| path.parent() == Some(Path::new("include")));
    let mut headers: Vec<String> = public.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
    if headers.iter().any(|header| header == "plp_math.h") {
        headers = vec!["plp_math.h".to_owned()];
    }
    let names_sources = survey.library("c").any(|path| makefile.contains(&*path.to_string_lossy()));
    let context = context! {
        table,
        is_pulp,
        python => has_venv.then(|| format!("{VENV}/bin/python")),
        from_makefile => is_pulp && names_sources,
        sources => toml_list(survey.top_folders("c").iter().map(pattern)),
        include => toml_list(include.filter(|folder| !is_pulp || folder == "include" || !root.join("include").is_dir())),
        headers => Value::from(toml_list(headers.into_iter().filter(|_| is_pulp))),
    };
    render("crosscheck.toml", context)
}

fn write_workflow(root: &Path, source: Option<&str>) -> Result<()> {
    let is_xtask = commands::program_name() != "crosscheck";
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

pub fn init(install_tools: bool, github: bool, source: Option<&str>) -> Result<Exit> {
    let root = current_folder()?;
    if github {
        write_workflow(&root, source)?;
    }
    let (project, survey) = (Project::find(&root).ok(), Survey::of(&root));
    let wants_venv = install_tools && survey.has("gen_stimuli.py");
    if wants_venv {
        install::require([Tool::cross_compiler()].into_iter(), true)?;
        venv::make(&root.join(VENV), &root)?;
    }
    let manifest = files::read_text(&root.join("Cargo.toml"))
        .ok()
        .filter(|text| text.lines().any(|line| line.trim() == "[workspace]"));
    let existing = project.filter(|project| project.has_settings && project.root == root).map(|project| project.file);
    if let Some(file) = existing.or(Some(root.join("crosscheck.toml")).filter(|file| file.exists())) {
        let name = files::relative(&file, &root);
        let advice =
            if wants_venv { format!("; it should have `python = \"{VENV}/bin/python\"`") } else { String::new() };
        say(format!("{name} has settings already, and is left as it is{advice}"));
        return Ok(Exit::Success);
    }
    let has_venv = root.join(VENV).join("bin/python").exists() && survey.has("gen_stimuli.py");
    let (name, contents) = match manifest {
        Some(old) => (
            "Cargo.toml",
            format!("{}\n\n{}", old.trim_end(), settings(&root, &survey, "workspace.metadata.crosscheck", has_venv)?),
        ),
        None => ("crosscheck.toml", settings(&root, &survey, "", has_venv)?),
    };
    files::write_bytes(&root.join(name), contents)?;
    if root.join(".git").exists() && !files::read_text(&root.join(".gitignore")).unwrap_or_default().contains("target")
    {
        say("builds and reports go to target/, which belongs in .gitignore");
    }
    let program = commands::program_name();
    let next = match survey.has("testset.cfg") || survey.has("testset.toml") {
        true => format!("{program} test"),
        false => format!("{program} new FUNCTION --header HEADER"),
    };
    say(format!("wrote the settings to {name}; review them, then run: {next}"));
    Ok(Exit::Success)
}
