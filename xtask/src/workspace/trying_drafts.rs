//! Runs the drafts that have just been written, to say of each function whether its draft is ready.

use std::time::Duration;

use super::drafting::WrittenDraft;
use super::unreported::{Tried, run_for_strengths};
use super::{Request, Workspace, planning};
use crate::base::{Diagnostic, FindingKind, Result, interrupt, text};
use crate::drivers::Event;
use crate::report::{DraftProgress, DraftRow};

/// A draft is ready if it reaches this share of its function's lines.
const READY_REACH: f64 = 0.8;
/// Each case of a draft has ended within a small part of this when it was measured.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Runs the drafts as `test` would, and adds to each of `rows` its reach and what has gone wrong. A draft whose floats
/// differ from the host's only because the target fuses multiplies and adds is rewritten to forbid that.
pub fn try_drafts(
    workspace: &Workspace,
    drafts: &[WrittenDraft],
    rows: &mut [DraftRow],
    progress: &DraftProgress,
) -> Result<()> {
    let write = |draft: &WrittenDraft, text: &str| {
        std::fs::write(&draft.file, text).map_err(|error| Diagnostic::io("write", &draft.file, error))
    };
    let first = run(workspace, &Vec::from_iter(drafts), "running the drafts", progress)?;
    let mut doubtful = Vec::new();
    for draft in drafts.iter().filter(|draft| has_mismatch(&draft.functions, &first)) {
        if let Some(unfused) = &draft.unfused {
            write(draft, unfused)?;
            doubtful.push(draft);
        }
    }
    let second = run(workspace, &doubtful, "running some again", progress)?;
    for draft in drafts {
        let was_rewritten = doubtful.iter().any(|other| other.file == draft.file);
        let is_mended = was_rewritten && !has_mismatch(&draft.functions, &second);
        if was_rewritten && !is_mended {
            write(draft, &draft.text)?;
        }
        for row in rows.iter_mut().filter(|row| draft.functions.contains(&row.function)) {
            fill_row(row, draft, if is_mended { &second } else { &first });
            if is_mended && has_mismatch(std::slice::from_ref(&row.function), &first) {
                row.notes.push("its results agree with the host's only without fused multiply-adds".to_owned());
            }
        }
    }
    Ok(())
}

fn run(workspace: &Workspace, drafts: &[&WrittenDraft], step: &'static str, progress: &DraftProgress) -> Result<Tried> {
    if drafts.is_empty() {
        return Ok(Tried::default());
    }
    let paths = drafts.iter().map(|draft| draft.file.clone()).collect();
    let mut request = Request { paths, setup: workspace.request.setup.clone(), ..Request::default() };
    request.run.timeout = TIMEOUT;
    let workspace = Workspace::open(&request)?;
    let plan = planning::plan(&workspace)?;
    progress.start(step, plan.tests.iter().map(|test| test.cases.len()).sum());
    let tried = run_for_strengths(&workspace, &plan, false, &|Event::Finished(_)| progress.advance(1))?;
    if interrupt::requested() {
        return Err(Diagnostic::new("interrupted; the drafts are written, but have not all run"));
    }
    Ok(tried)
}

fn has_mismatch(functions: &[String], tried: &Tried) -> bool {
    let own = tried.cases.iter().filter(|case| functions.contains(&case.function));
    own.flat_map(|case| &case.findings).any(|finding| finding.kind == FindingKind::Mismatch)
}

fn fill_row(row: &mut DraftRow, draft: &WrittenDraft, tried: &Tried) {
    let own: Vec<_> = tried.cases.iter().filter(|case| case.function == row.function).collect();
    let Some(first) = own.first() else {
        let issue = tried.issues.iter().find(|issue| issue.testset == draft.id);
        let why = issue.map_or("it has no case", |issue| &issue.diagnostic.message);
        row.notes.push(format!("it cannot be planned: {why}"));
        return;
    };
    if let Some((case, finding)) = own.iter().find_map(|case| Some((case, case.findings.first()?))) {
        let params = case.id.as_str().rsplit(':').next().unwrap_or_default();
        let place = if params.contains('=') { format!(" at {params}") } else { String::new() };
        row.notes.push(format!("it fails{place}: {}", text::head(&finding.message_with_corner(), 1)));
    }
    let Some(strength) = tried.strengths.get(&first.test_name()) else { return };
    row.reach = strength.reach();
    if let Some(weakness) = strength.weakness() {
        row.notes.push(format!("it {weakness}"));
    } else if row.reach.is_some_and(|reach| reach < READY_REACH) {
        row.notes.push(format!(
            "it reaches {} of the {} lines of its function",
            strength.reached.len(),
            strength.lines
        ));
    }
}
