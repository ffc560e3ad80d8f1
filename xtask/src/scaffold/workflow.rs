//! The GitHub workflow and the action that `init --github` writes. They are the files that this repository's CI uses.

use crate::base::{Diagnostic, Result};

const WORKFLOW: &str = include_str!("../../templates/github/workflows/crosscheck.yml");
const ACTION: &str = include_str!("../../templates/github/actions/crosscheck/action.yml");

/// Gives each file's path and text. With `is_xtask` the workflow runs the repository's own `cargo xtask`, unless a git
/// `url` is given. The URL stands in the file itself, since a pull request from a fork gets no repository variables.
pub fn workflow_files(is_xtask: bool, url: Option<&str>) -> Result<[(&'static str, String); 2]> {
    let source = match url {
        Some(url) if url.contains(|c: char| c.is_whitespace() || "'{}".contains(c)) => {
            return Err(Diagnostic::new(format!("--source {url}: that is no git URL")));
        }
        Some(url) => format!("SOURCE: ${{{{ vars.CROSSCHECK_GIT || '{url}' }}}}"),
        None if is_xtask => "SOURCE: xtask".to_owned(),
        None => "SOURCE: ${{ vars.CROSSCHECK_GIT }}".to_owned(),
    };
    Ok([
        (".github/workflows/crosscheck.yml", WORKFLOW.replace("SOURCE: xtask", &source)),
        (".github/actions/crosscheck/action.yml", ACTION.to_owned()),
    ])
}
