//! What a report records of its request: the flags of each `again:` line, and the conditions for `--rerun-failed`.

use std::path::{Path, PathBuf};

use super::{RunChoice, SearchKind, Workspace};
use crate::base::{files, text};
use crate::report::{Again, Conditions};

/// What the user typed to start this program.
pub fn program_name() -> &'static str {
    if std::env::var_os("CARGO_MANIFEST_DIR").is_some() { "cargo xtask" } else { "crosscheck" }
}

/// The command that repeats a case of this run, with every flag that has shaped the case.
pub fn again(workspace: &Workspace) -> Again {
    let request = &workspace.request;
    let setup = &request.setup;
    let mut args: Vec<String> = request.paths.iter().map(|path| path.display().to_string()).collect();
    let mut add = |flag: &str, value: &dyn ToString| args.extend([flag.to_owned(), value.to_string()]);
    if setup.platform.is_some() || workspace.platform.name != workspace.project.default_platform() {
        add("--platform", &workspace.platform.name);
    }
    if request.seed() != 0 {
        add("--seed", &request.seed());
    }
    if let Some(seconds) = request.run.chosen_timeout() {
        add("--timeout", &seconds);
    }
    // An input of `fuzz` names the sanitizer that it needs.
    if workspace.sanitizers.is_on() && request.run.search != Some(SearchKind::Fuzz) {
        add("--sanitizer", &text::join(workspace.sanitizers.kinds(), ","));
    }
    if setup.is_report_only {
        add("--sanitizer-reporting", &"report-only");
    }
    for oracle in &setup.oracles {
        add("--oracle", oracle);
    }
    for file in &setup.config_files {
        add("--config-file", &file.display());
    }
    for value in &setup.config {
        add("--config", value);
    }
    for library in &setup.libraries {
        add("--library", &library.display());
    }
    // The findings of `fuzz` lie in the output folder.
    if let Some(out) = setup.out.as_ref().filter(|_| request.run.search == Some(SearchKind::Fuzz)) {
        add("--out", &out.display());
    }
    args.extend(corner_flags(&request.run));
    Again { program: program_name().to_owned(), args, tflags: setup.tflags.clone() }
}

/// The flags that decide which corner runs a case gets.
fn corner_flags(run: &RunChoice) -> Vec<String> {
    let corners = &run.corners;
    let mut words = Vec::new();
    match corners.are_on {
        Some(false) => return vec!["--no-corners".to_owned()],
        Some(true) => words.push("--corners".to_owned()),
        None => {}
    }
    if !corners.skipped.is_empty() {
        words.extend(["--skip-corner".to_owned(), text::join(&corners.skipped, ",")]);
    }
    if let Some(runs) = corners.runs {
        words.extend(["--corner-runs".to_owned(), runs.to_string()]);
    }
    // A kernel that is counted to be slow gets fewer corner runs.
    if run.no_counters {
        words.push("--no-counters".to_owned());
    }
    words
}

/// Everything outside the project's files that shapes this run's cases and their verdicts.
pub fn conditions(workspace: &Workspace) -> Conditions {
    let request = &workspace.request;
    let setup = &request.setup;
    let stored = |path: &PathBuf| as_stored(workspace, path);
    let paths = match &request.choice.earlier_failures {
        Some(earlier) => earlier.conditions.paths.clone(),
        None => workspace.chosen_paths().iter().map(stored).collect(),
    };
    Conditions {
        paths,
        platform: workspace.platform.name.clone(),
        seed: request.seed(),
        timeout: request.run.chosen_timeout(),
        sanitizers: workspace.sanitizers.kinds().iter().map(ToString::to_string).collect(),
        is_report_only: setup.is_report_only,
        oracles: setup.oracles.clone(),
        config_files: setup.config_files.iter().map(stored).collect(),
        config: setup.config.clone(),
        library: setup.libraries.first().map(stored),
        more_libraries: setup.libraries.iter().skip(1).map(stored).collect(),
        overrides: request.choice.overrides.iter().map(|chosen| chosen.written.clone()).collect(),
        max_samples: request.choice.max_samples,
        no_counters: request.run.no_counters,
        tflags: setup.tflags.clone(),
        corners: request.run.corners.clone(),
    }
}

/// A path is stored relative to the project's root if the run was started within that, so that a report can move.
fn as_stored(workspace: &Workspace, path: &Path) -> PathBuf {
    let root = &workspace.project.root;
    let whole = files::join(&workspace.here, path);
    match whole.strip_prefix(root) {
        Ok(inner) if workspace.here.starts_with(root) => Path::new(".").join(inner),
        _ => whole,
    }
}
