//! Asks git which lines of a file differ from a revision.

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use crate::base::{Diagnostic, Result, process};

/// A commit of the repository that holds the project.
pub struct Revision(String);

/// Runs git in `folder`. The inner error is what git has said when it failed.
fn git(folder: &Path, args: &[&str], file: Option<&Path>) -> Result<Result<String, String>> {
    let mut command = Command::new("git");
    command.current_dir(folder).arg("--literal-pathspecs").args(args).args(file);
    let finished = process::run(command).map_err(|error| Diagnostic::io("run", Path::new("git"), error))?;
    Ok(if finished.status.success() { Ok(finished.output) } else { Err(finished.output) })
}

impl Revision {
    pub fn find(written: &str, root: &Path) -> Result<Self> {
        match git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{written}^{{commit}}")], None)? {
            // A warning may come before the hash.
            Ok(output) => Ok(Self(output.lines().last().unwrap_or_default().to_owned())),
            Err(words) => {
                let error =
                    Diagnostic::new(format!("--in-diff cannot find the revision `{written}`: {}", words.trim()));
                Err(error.hint("name one commit, such as origin/main; a checkout in CI must have fetched it"))
            }
        }
    }

    /// The lines of `file` that are new or changed since the revision, whether that is committed or not. Where lines
    /// are only removed, the lines on both sides count.
    pub fn changed_lines(&self, file: &Path, root: &Path) -> Result<Vec<RangeInclusive<usize>>> {
        // A file outside the repository has no changes in it.
        let Ok(untracked) = git(root, &["ls-files", "--others", "--"], Some(file))? else { return Ok(Vec::new()) };
        if !untracked.is_empty() {
            return Ok(vec![1..=usize::MAX]);
        }
        let plain = ["--text", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-cr-at-eol"];
        let args = [&["diff", "--unified=0", "--inter-hunk-context=0"], &plain[..], &[&self.0, "--"]].concat();
        let diff = git(root, &args, Some(file))?.map_err(|words| Diagnostic::io("compare", file, words.trim()))?;
        Ok(diff.lines().filter_map(new_lines).collect())
    }
}

/// Reads the new side of a hunk's header, such as `@@ -3 +3,2 @@`.
fn new_lines(line: &str) -> Option<RangeInclusive<usize>> {
    let new = line.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = new.split_once(',').unwrap_or((new, "1"));
    let first: usize = first.parse().ok()?;
    match count.parse::<usize>().ok()? {
        0 => Some(first..=first + 1),
        count => Some(first..=first + count - 1),
    }
}
