//! `--rerun-failed`: the failures of the last report become requests that repeat them as they were found.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Request, RunChoice, Workspace};
use crate::base::{Diagnostic, Result, files};
use crate::plan::{CaseId, Override};
use crate::report::{Conditions, Failures, Report};

/// The failures that wait to be repeated, in groups that were found under the same conditions.
pub struct LastFailures {
    pub groups: Vec<Failures>,
    /// The workspace of the request that the user has given.
    workspace: Workspace,
}

/// For the commands that only select cases: a request for all of the last failures, with the first group's flags.
pub fn with_last_failures(given: &Request) -> Result<Request> {
    let last = LastFailures::read(given)?;
    let mut groups = last.groups.iter().cloned();
    let mut all = groups.next().unwrap_or_default();
    for group in groups {
        all.join(group);
    }
    Ok(Request { run: given.run.clone(), ..last.request_for(&all)? })
}

impl LastFailures {
    pub fn read(given: &Request) -> Result<Self> {
        let workspace = Workspace::open(given)?;
        let last = Report::read_last(&workspace.out());
        let last = last.map_err(|error| error.hint("--rerun-failed needs the report of an earlier run"))?;
        Ok(Self { groups: last.failures(), workspace })
    }

    /// The user's request, and for all that it leaves open, the conditions under which `group` was found.
    pub fn request_for(&self, group: &Failures) -> Result<Request> {
        let found = &group.conditions;
        let mut request = self.workspace.request.clone();
        if request.paths.is_empty() {
            request.paths = found.paths.iter().map(|path| self.as_typed(path)).filter(|path| path.exists()).collect();
        }

        let choice = &mut request.choice;
        choice.earlier_failures = Some(group.clone());
        let given_overrides: Vec<String> = choice.overrides.iter().map(|chosen| chosen.written.clone()).collect();
        let overrides = joined(&found.overrides, &given_overrides);
        choice.overrides =
            overrides.iter().map(|one| one.parse::<Override>().map_err(unreadable)).collect::<Result<_>>()?;
        choice.max_samples = choice.max_samples.or(found.max_samples);

        let setup = &mut request.setup;
        // The default folder of the reports is named after the platform, so it must not move with the flags.
        setup.out = Some(self.workspace.out());
        if setup.platform.is_none() && !found.platform.is_empty() && found.platform != self.workspace.platform.name {
            setup.platform = Some(found.platform.clone());
        }
        for name in &found.sanitizers {
            setup.sanitizers.push(name.parse().map_err(unreadable)?);
        }
        setup.is_report_only |= found.is_report_only;
        setup.oracles = joined(&found.oracles, &setup.oracles);
        let config_files: Vec<PathBuf> = found.config_files.iter().map(|path| self.as_typed(path)).collect();
        setup.config_files = joined(&config_files, &setup.config_files);
        setup.config = joined(&found.config, &setup.config);
        if setup.libraries.is_empty() {
            setup.libraries =
                found.library.iter().chain(&found.more_libraries).map(|path| self.as_typed(path)).collect();
        }
        setup.tflags = setup.tflags.take().or(found.tflags.clone());

        run_as_found(&mut request.run, found);
        Ok(request)
    }

    /// A recorded path, as the user would type it here.
    fn as_typed(&self, stored: &Path) -> PathBuf {
        let Workspace { project, here, .. } = &self.workspace;
        let whole = files::join(&project.root, stored);
        // The first release recorded paths as they were typed.
        if !whole.exists() && stored.exists() { stored.to_owned() } else { files::way(here, &whole).into() }
    }

    /// Strikes what `report` has repeated from the group at `index`. Gives the cases that cannot be repeated, since the
    /// project no longer has them.
    pub fn strike(&mut self, index: usize, report: &Report) -> Vec<CaseId> {
        let given = &self.workspace.request;
        let group = &mut self.groups[index];
        let Some(ran) = &report.conditions else { return Vec::new() };
        // A pass under other conditions says nothing of the failure. `--max-samples` only chooses among the cases.
        if (Conditions { max_samples: group.conditions.max_samples, ..ran.clone() }) != group.conditions {
            return Vec::new();
        }
        let has_filter = ran.max_samples != group.conditions.max_samples
            || given.choice.function.is_some()
            || given.choice.device.is_some()
            || given.choice.sample.is_some();
        let is_narrowed_by_folder = group.conditions.paths.is_empty() && self.workspace.is_in_subfolder();
        let has_run_whole_group = given.paths.is_empty() && !is_narrowed_by_folder && !has_filter;

        let repeated: HashSet<&CaseId> = report.cases.iter().map(|case| &case.id).collect();
        group.cases.retain(|id| !repeated.contains(id));
        group.at_corners.retain(|id| !repeated.contains(id));
        if has_run_whole_group {
            group.testsets.clear();
            // A testset with a planning issue may have the case again once it is mended.
            let may_return = |id: &CaseId| report.planning_issues.iter().any(|issue| id.is_of_testset(&issue.testset));
            return group.cases.extract_if(.., |id| !may_return(id)).collect();
        }
        if !has_filter {
            group.testsets.retain(|testset| !was_planned(report, testset));
        }
        Vec::new()
    }

    /// The failures that are still to be repeated.
    pub fn left(&self) -> Vec<Failures> {
        self.groups.iter().filter(|group| group.len() > 0).cloned().collect()
    }
}

fn run_as_found(run: &mut RunChoice, found: &Conditions) {
    run.no_counters |= found.no_counters;
    run.corners.are_on = run.corners.are_on.or(found.corners.are_on);
    run.corners.runs = run.corners.runs.or(found.corners.runs);
    run.corners.skipped = joined(&found.corners.skipped, &run.corners.skipped);
    if run.chosen_timeout().is_none()
        && let Some(timeout) = found.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
    {
        run.timeout = timeout;
    }
}

fn was_planned(report: &Report, testset: &str) -> bool {
    report.cases.iter().any(|case| case.testset == testset)
        || report.planning_issues.iter().any(|issue| issue.testset == testset)
}

fn unreadable(why: String) -> Diagnostic {
    Diagnostic::new(format!("the last report has a flag that cannot be read: {why}"))
}

/// The earlier values that are not given again, and then the given ones, which win where the two conflict.
fn joined<T: Clone + PartialEq>(earlier: &[T], given: &[T]) -> Vec<T> {
    if given.iter().all(|value| earlier.contains(value)) {
        return earlier.to_vec();
    }
    earlier.iter().filter(|value| !given.contains(value)).chain(given).cloned().collect()
}
