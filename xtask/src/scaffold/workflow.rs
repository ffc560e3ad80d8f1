//! The GitHub workflow and action, which are this repository's own.

const WORKFLOW: &str = include_str!("../../templates/github/workflows/crosscheck.yml");
const ACTION: &str = include_str!("../../templates/github/actions/crosscheck/action.yml");

/// Each file's path and text. With `is_xtask` the workflow runs the repository's own `cargo xtask`.
pub fn workflow_files(is_xtask: bool) -> [(&'static str, String); 2] {
    let source = if is_xtask { "SOURCE: xtask" } else { "SOURCE: ${{ vars.CROSSCHECK_GIT }}" };
    [
        (".github/workflows/crosscheck.yml", WORKFLOW.replace("SOURCE: xtask", source)),
        (".github/actions/crosscheck/action.yml", ACTION.to_owned()),
    ]
}
