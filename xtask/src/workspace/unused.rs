//! Finds settings and flags that have no effect: known failures that match nothing, and `--config` keys that nothing
//! reads. Each is probably a typing error, or has outlived its cause.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Workspace;
use crate::base::{FindingKind, Inputs, text};
use crate::config::{KnownFailure, Project};
use crate::plan::Plan;

/// `plan` has every case of the project, and `testsets` are the ids of all its testsets.
pub fn unmatched_known_failures(project: &Project, plan: &Plan, testsets: &[&str]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut unmatched: Vec<&KnownFailure> = Vec::new();
    for known in &project.known_failures {
        if let Some(platform) = known.platform.as_deref().filter(|name| !project.platform_names().contains(name)) {
            warnings.push(format!("the known failure at {} is for `{platform}`, which is no platform", known.at));
        } else if !(known.kinds.contains(&FindingKind::Planning) && testsets.iter().any(|id| known.matches(id))) {
            unmatched.push(known);
        }
    }
    for test in &plan.tests {
        for case in &test.cases {
            if unmatched.is_empty() {
                return warnings;
            }
            let id = test.info.case_id(&case.point);
            unmatched.retain(|known| !known.matches(id.as_str()));
        }
    }
    warnings.extend(
        unmatched.iter().map(|known| format!("the known failure at {} matches no case in the project", known.at)),
    );
    warnings
}

/// Gives the `--config` keys that no expression names, and whose macros stand in no file that the run has `read`.
pub fn unread_config(workspace: &Workspace, plan: &Plan, read: &[&Inputs]) -> Vec<String> {
    let mut unread = workspace.config.unread_by_expressions();
    if unread.is_empty() {
        return Vec::new();
    }
    let project = &workspace.project;
    let mut paths: BTreeSet<&PathBuf> = read.iter().flat_map(|inputs| inputs.users_files(&project.root)).collect();
    let settings = std::iter::once(&project.library).chain(&project.library.groups);
    let mut texts: Vec<String> = settings.flat_map(|one| one.defines.iter().chain(&one.flags)).cloned().collect();
    for test in &plan.tests {
        let info = &test.info.testset;
        paths.extend(&info.sources.files);
        texts.push(info.at.file.text.clone());
        texts.extend(test.info.device.flags.iter().cloned());
    }
    for path in paths {
        let bytes = std::fs::read(path).unwrap_or_default();
        let code = String::from_utf8_lossy(&bytes).into_owned();
        // A Python reference finds the values in `env["config"]`.
        if path.extension().is_some_and(|kind| kind == "py") && text::find_word(&code, "config").is_some() {
            unread.retain(|key| text::find_word(&code, key.name.rsplit('.').next().unwrap_or("")).is_none());
        }
        texts.push(code);
    }
    let pastes_names = |code: &String| code.contains("CONFIG_##") || code.contains("CONFIG_ ##");
    unread
        .retain(|key| !texts.iter().any(|code| pastes_names(code) || text::find_word(code, &key.macro_name).is_some()));
    unread.into_iter().map(|key| key.name).collect()
}
