//! `--rerun-failed`: the failures of the last report become the flags that repeat them as they were found.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::args::{CaseArgs, DEFAULT_TIMEOUT, Reporting, RunArgs, SelectArgs};
use super::workspace::Workspace;
use crate::base::{Diagnostic, Result, files};
use crate::plan::{CaseId, Override};
use crate::report::{Conditions, Failures, Report};

/// The failures that wait to be repeated, in groups that were found under the same conditions.
pub struct LastFailures {
    pub groups: Vec<Failures>,
    /// The workspace that the user's own flags give.
    workspace: Workspace,
}

fn explicit_timeout(case: &CaseArgs) -> Option<f64> {
    Some(case.timeout.as_secs_f64()).filter(|seconds| seconds.to_string() != DEFAULT_TIMEOUT)
}

/// The earlier values that are not given again, and then the given ones, which win where the two conflict.
fn joined<T: Clone + PartialEq>(earlier: &[T], given: &[T]) -> Vec<T> {
    if given.iter().all(|value| earlier.contains(value)) {
        return earlier.to_vec();
    }
    earlier.iter().filter(|value| !given.contains(value)).chain(given).cloned().collect()
}

/// What a report records of this run.
pub fn conditions(workspace: &Workspace, select: &SelectArgs, args: &RunArgs, seed: u64) -> Conditions {
    let root = &workspace.project.root;
    let stored = |path: &PathBuf| {
        let whole = files::join(&workspace.here, path);
        match whole.strip_prefix(root) {
            Ok(inner) if workspace.here.starts_with(root) => Path::new(".").join(inner),
            _ => whole,
        }
    };
    let setup = &select.setup;
    Conditions {
        paths: match &select.earlier {
            Some(earlier) => earlier.conditions.paths.clone(),
            None => workspace.chosen_paths().iter().map(stored).collect(),
        },
        platform: workspace.platform.name.clone(),
        seed,
        timeout: explicit_timeout(&args.case),
        sanitizers: workspace.sanitizers.kinds().iter().map(ToString::to_string).collect(),
        is_report_only: setup.sanitizer_reporting == Reporting::ReportOnly,
        oracles: setup.oracle.clone(),
        config_files: setup.config_file.iter().map(stored).collect(),
        config: setup.config.clone(),
        library: setup.library.as_ref().map(stored),
        overrides: select.overrides.iter().map(|chosen| chosen.written.clone()).collect(),
        max_samples: select.max_samples,
        no_counters: args.no_counters,
        tflags: workspace.tflags(),
    }
}

/// For the commands that only select: all of the last failures, with the flags of the first group.
pub fn selection(select: &SelectArgs) -> Result<SelectArgs> {
    if !select.rerun_failed {
        return Ok(select.clone());
    }
    let last = LastFailures::read(select)?;
    let mut groups = last.groups.iter().cloned();
    let mut all = groups.next().unwrap_or_default();
    groups.for_each(|group| all.join(group));
    last.select_args(select, &all)
}

impl LastFailures {
    pub fn read(select: &SelectArgs) -> Result<Self> {
        let workspace = Workspace::open(&select.paths, &select.setup)?;
        let last = Report::read_last(&workspace.out());
        let last = last.map_err(|error| error.hint("--rerun-failed needs the report of an earlier run"))?;
        Ok(Self { groups: last.failures(), workspace })
    }

    /// A recorded path, as the user would type it here.
    fn typed(&self, stored: &Path) -> PathBuf {
        let Workspace { project, here, .. } = &self.workspace;
        let whole = files::join(&project.root, stored);
        // The first release recorded paths as they were typed.
        if !whole.exists() && stored.exists() { stored.to_owned() } else { files::way(here, &whole).into() }
    }

    /// The user's flags, and for all that those leave open, the flags under which `group` was found.
    pub fn select_args(&self, given: &SelectArgs, group: &Failures) -> Result<SelectArgs> {
        let found = &group.conditions;
        let unreadable =
            |why: String| Diagnostic::new(format!("the last report has a flag that cannot be read: {why}"));
        let mut select = SelectArgs { earlier: Some(group.clone()), ..given.clone() };
        if select.paths.is_empty() {
            select.paths = found.paths.iter().map(|path| self.typed(path)).filter(|path| path.exists()).collect();
        }
        let given_overrides: Vec<String> = given.overrides.iter().map(|chosen| chosen.written.clone()).collect();
        let overrides = joined(&found.overrides, &given_overrides);
        select.overrides =
            overrides.iter().map(|one| one.parse::<Override>().map_err(unreadable)).collect::<Result<_>>()?;
        select.max_samples = given.max_samples.or(found.max_samples);

        let setup = &mut select.setup;
        // The default folder of the reports is named after the platform, so it must not move with the flags.
        setup.out = Some(self.workspace.out());
        if setup.platform.is_none() && !found.platform.is_empty() && found.platform != self.workspace.platform.name {
            setup.platform = Some(found.platform.clone());
        }
        for name in &found.sanitizers {
            setup.sanitizer.push(name.parse().map_err(unreadable)?);
        }
        if found.is_report_only {
            setup.sanitizer_reporting = Reporting::ReportOnly;
        }
        let config_files: Vec<PathBuf> = found.config_files.iter().map(|path| self.typed(path)).collect();
        setup.oracle = joined(&found.oracles, &setup.oracle);
        setup.config_file = joined(&config_files, &setup.config_file);
        setup.config = joined(&found.config, &setup.config);
        setup.library = setup.library.take().or(found.library.as_deref().map(|path| self.typed(path)));
        setup.earlier_tflags = found.tflags.clone();
        Ok(select)
    }

    /// The same as [`Self::select_args`], for the flags of running.
    pub fn run_args(given: &RunArgs, group: &Failures) -> RunArgs {
        let found = &group.conditions;
        let mut args = given.clone();
        args.no_counters |= found.no_counters;
        if explicit_timeout(&given.case).is_none()
            && let Some(timeout) = found.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        {
            args.case.timeout = timeout;
        }
        args
    }

    /// Strikes from the group at `index` what `report` has repeated. `given` are the user's own flags. Gives the
    /// cases that cannot be repeated, since the project no longer has them.
    pub fn strike(&mut self, index: usize, report: &Report, given: &SelectArgs) -> Vec<CaseId> {
        let group = &mut self.groups[index];
        // A pass under other conditions says nothing of the failure that was found.
        let Some(ran) = &report.conditions else { return Vec::new() };
        // `--max-samples` only chooses among the cases.
        if (Conditions { max_samples: group.conditions.max_samples, ..ran.clone() }) != group.conditions {
            return Vec::new();
        }
        let has_filter = ran.max_samples != group.conditions.max_samples
            || given.function.is_some()
            || given.device.is_some()
            || given.sample.is_some();
        let has_all_paths =
            given.paths.is_empty() && !(group.conditions.paths.is_empty() && self.workspace.is_in_subfolder());
        let is_whole = has_all_paths && !has_filter;
        let has_issue = |id: &CaseId| {
            report.planning_issues.iter().any(|issue| id.as_str().starts_with(&format!("{}:", issue.testset)))
        };
        let repeated: HashSet<&CaseId> = report.cases.iter().map(|case| &case.id).collect();
        group.cases.retain(|id| !repeated.contains(id));
        group.testsets.retain(|testset| {
            let was_planned = report.cases.iter().any(|case| case.testset == *testset)
                || report.planning_issues.iter().any(|issue| issue.testset == *testset);
            !is_whole && (has_filter || !was_planned)
        });
        group.cases.extract_if(.., |id| is_whole && !has_issue(id)).collect()
    }

    /// The failures that are still to be repeated.
    pub fn left(&self) -> Vec<Failures> {
        self.groups.iter().filter(|group| group.len() > 0).cloned().collect()
    }
}
