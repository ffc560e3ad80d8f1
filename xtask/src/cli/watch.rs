//! `watch` runs the testsets, and then again whatever a saved file affects, until it is interrupted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::args::{CaseArgs, SelectArgs};
use super::exit::Exit;
use super::report::PageArgs;
use super::test::cannot_start;
use crate::base::output::{note, say};
use crate::base::{Diagnostic, Result, cache_upkeep, files, interrupt, text};
use crate::report::{page, retire};
use crate::watch::{Changes, Round, Rounds};
use crate::workspace::{Request, Workspace};

pub fn watch(select: &SelectArgs, case: &CaseArgs, page_args: &PageArgs) -> Result<Exit> {
    if select.shard.is_some() || select.rerun_failed {
        return Err(Diagnostic::new("`watch` takes neither --shard nor --rerun-failed"));
    }
    let request = Request { run: case.run_choice(), ..select.request() };
    let workspace = Workspace::open(&request).map_err(|error| cannot_start(&request, error))?;
    // The baseline is read first, since it may be one of the reports that are retired next.
    let baseline = page_args.baseline();
    retire(&workspace.out())?;
    let baseline = baseline?;
    let out = files::join(&workspace.here, workspace.out());
    let mut changes = watch_project(&workspace, &out)?;
    interrupt::catch()?;
    let is_behind = Arc::new(AtomicBool::new(true));
    if page_args.serve {
        page_args.start_server(&out, is_behind.clone())?;
    }

    let mut rounds = Rounds::new(request, is_behind.clone());
    let mut saved = None;
    let mut is_first = true;
    while !interrupt::requested() {
        let round = rounds.run(saved.as_ref());
        if interrupt::requested() {
            break;
        }
        match &round {
            Err(error) if is_first => return Err(error.clone()),
            Err(error) => {
                note(format!("error: {}", text::printable(&error.to_string())));
                retire(&out)?;
            }
            Ok(Round::Ran) => rounds.report.write_undated(&out)?,
            Ok(Round::NothingToRun) => {}
        }
        if !matches!(round, Ok(Round::NothingToRun)) {
            let error = round.as_ref().err().map(ToString::to_string);
            page::write(&rounds.report, baseline.as_ref(), error.as_deref(), &out)?;
            is_behind.store(false, Ordering::Relaxed);
            for folder in rounds.folders() {
                changes.add(folder)?;
            }
            cache_upkeep::release();
            say("watching for changes; Ctrl-C ends it");
        }
        let files = wait_for_saved_files(&mut changes, &out)?;
        // After an error nothing is known to be current, so everything runs.
        saved = round.is_ok().then_some(files);
        is_first = false;
    }
    if is_behind.load(Ordering::Relaxed) {
        retire(&out)?;
    }
    Ok(Exit::unless_interrupted(Exit::Success))
}

/// Watches the project, but not what a run writes, and also the files that the flags name.
fn watch_project(workspace: &Workspace, out: &Path) -> Result<Changes> {
    let project = &workspace.project;
    let ignored = vec![project.root.join("target"), project.cache_folder(), out.to_owned()];
    let mut changes = Changes::new(&project.root, ignored)?;
    let setup = &workspace.request.setup;
    for file in setup.config_files.iter().chain(&setup.libraries) {
        changes.add(files::join(&workspace.here, file).parent().unwrap_or(Path::new("/")))?;
    }
    Ok(changes)
}

/// Gives the next files that the user saves, or none after an interrupt.
fn wait_for_saved_files(changes: &mut Changes, out: &Path) -> Result<BTreeSet<PathBuf>> {
    let is_users = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_report =
            file.parent() == Some(out) && ["report.", "junit.", "bench."].iter().any(|own| name.starts_with(own));
        !is_report && !name.starts_with('.')
    };
    let mut saved = BTreeSet::new();
    while saved.is_empty() && !interrupt::requested() {
        saved.extend(changes.next()?.into_iter().flatten().filter(is_users));
    }
    Ok(saved)
}
