//! Builds a plan, searches its tests for failing inputs, and puts what was found into a report.

use super::conditions::again;
use super::{Observing, Purpose, RunResources, Workspace, require_tools};
use crate::base::{Result, files, interrupt, parallel};
use crate::exec::{CaseResult, Environment, Evidence};
use crate::fuzz::{
    Campaign, CampaignLimits, CampaignTally, Discovery, Search, SearchSettings, SearchSummary, distinct,
};
use crate::input::testset::SavedInputs;
use crate::plan::Plan;
use crate::programs::{BuiltPlan, build_plan};
use crate::report::{Issue, ProgressLine, Report, search_warnings, tally_line};
use crate::spec::Point;

/// What the shrinking of one failure may cost, where a few tests are searched and where many are.
const SHRINK_COST: u64 = 300_000_000;
const HURRIED_SHRINK_COST: u64 = 60_000_000;
const MANY_TESTS: usize = 50;

/// A plan after its search.
pub struct Fuzzed {
    /// The report has a case for each distinct finding, for each test that does not build, and for each other test.
    pub report: Report,
    pub discoveries: Vec<Discovery>,
    /// The summary of each search, with the name of its test.
    pub summaries: Vec<(String, SearchSummary)>,
    pub tally: CampaignTally,
}

/// Writes the corpus and the findings to the output folder, but no report.
pub fn fuzz(workspace: &Workspace, plan: &Plan, limits: CampaignLimits) -> Result<Fuzzed> {
    require_tools(workspace, plan, Purpose::Run)?;
    interrupt::catch()?;
    let progress = ProgressLine::building();
    let builds = workspace.build_context()?;
    let observing = Observing::start(workspace, &builds, plan)?;
    let built = build_plan(&builds, plan)?;
    let resources = RunResources::open(workspace, built.planned_tests(), built.has_kernels())?;
    let environment = resources.environment(&observing);

    let folder = workspace.fuzz_folder();
    let settings = SearchSettings {
        resumes_from: limits.runs.is_none().then_some(&folder),
        shrink_cost: if built.tests.len() > MANY_TESTS { HURRIED_SHRINK_COST } else { SHRINK_COST },
        minimises_sizes: true,
        search_count: built.tests.len(),
        ..search_settings(workspace)
    };
    let searches = parallel::map(&built.tests, |built| Search::new(built.test, built.kernel()?, settings));
    let unsearchable =
        built.tests.iter().zip(&searches).filter(|(built, search)| search.is_none() && built.failure().is_none());
    let unsearchable: Vec<String> = unsearchable.map(|(built, _)| built.test.info.name()).collect();
    let searches: Vec<Search<'_>> = searches.into_iter().flatten().collect();
    let listener = |tally: &dyn Fn() -> CampaignTally| progress.show(|| tally_line(&tally()));
    let tally = Campaign { environment: &environment, searches: &searches, limits, listener: &listener }.run();
    drop(progress);

    // A search with a number of runs has not read the corpus, and so must not replace it.
    if limits.runs.is_none() {
        parallel::map(&searches, |search| search.store(&folder)).into_iter().collect::<Result<()>>()?;
    }
    let summaries: Vec<_> = searches.iter().map(|search| (search.kernel.test.name(), search.summary())).collect();
    let mut cases = other_results(&environment, &built, &searches);
    let discoveries = distinct(searches.iter().flat_map(Search::take_discoveries).collect());
    for discovery in &discoveries {
        keep_unsaved(workspace, discovery)?;
    }
    cases.splice(..0, discoveries.iter().map(|discovery| discovery.result.clone()));

    let mut warnings = plan.warnings.clone();
    warnings.extend(observing.warning.clone());
    warnings.extend(search_warnings(&summaries, &unsearchable, observing.observer.is_some()));
    let report = Report {
        platform: workspace.platform.name.clone(),
        seed: workspace.request.seed(),
        interrupted: interrupt::requested(),
        sanitizers: workspace.sanitizers.kinds().to_vec(),
        compilers: built.compilers.clone(),
        defined_in: built.defined_in(),
        again: again(workspace),
        warnings,
        planning_issues: built.issues.iter().map(|issue| Issue::new(issue, workspace.excuse(issue))).collect(),
        cases,
        ..Report::default()
    };
    Ok(Fuzzed { report: report.completed(), discoveries, summaries, tally })
}

/// The settings of a search that starts afresh, and shrinks nothing.
pub(super) fn search_settings(workspace: &Workspace) -> SearchSettings<'_> {
    SearchSettings {
        platform: &workspace.platform,
        corner_flags: &workspace.request.run.corners,
        project_corners: &workspace.project.corners,
        seed: workspace.request.seed(),
        search_count: 1,
        resumes_from: None,
        shrink_cost: 0,
        minimises_sizes: false,
        leaves_patterns: false,
    }
}

/// The results of the tests that do not build, and of those whose searches have judged runs and found nothing.
fn other_results(environment: &Environment<'_>, built: &BuiltPlan<'_>, searches: &[Search<'_>]) -> Vec<CaseResult> {
    let mut results = Vec::new();
    for built in &built.tests {
        if let (Some(failure), Some(case)) = (built.failure(), built.test.cases.first()) {
            results.push(environment.verdicts.settle(
                &built.test.info,
                &case.point,
                Evidence::of(vec![failure.clone()]),
            ));
        }
    }
    for search in searches {
        let summary = search.summary();
        // A search in which the reference has rejected every input has tested nothing.
        let rejection = summary.first_rejection.filter(|_| summary.discarded == summary.runs);
        if summary.runs > 0 && summary.discoveries == 0 {
            let evidence = Evidence::of(Vec::from_iter(rejection));
            results.push(environment.verdicts.settle(&search.kernel.test, &Point::default(), evidence));
        }
    }
    results
}

/// Puts a finding's file where `--case` finds it, even if the user does not save it.
fn keep_unsaved(workspace: &Workspace, discovery: &Discovery) -> Result<()> {
    let Some(file) = &discovery.file else { return Ok(()) };
    let folder = SavedInputs::unsaved_folder(&workspace.fuzz_folder(), &discovery.result.testset);
    files::write_bytes(&folder.join(file.path.file_name().unwrap_or_default()), &file.text)
}
