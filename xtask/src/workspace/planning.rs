//! Finds and reads the testsets that a request chooses from, and has them planned.

use std::path::PathBuf;
use std::sync::Arc;

use super::{CaseChoice, Workspace, install, unused};
use crate::base::{Result, files, output, text};
use crate::config::{CornerSettings, Device};
use crate::input::testset::{self, Context, Found, Testset};
use crate::plan::{CaseId, Plan, PlanningIssue, Selection, Shard};
use crate::reference::RustReferences;

/// Plans the cases that the workspace's request chooses.
pub fn plan(workspace: &Workspace) -> Result<Plan> {
    plan_selection(workspace, &selection(&workspace.request.choice))
}

/// The same as [`plan`], but it reads only the testsets with these ids, unless the request names its cases.
pub fn plan_testsets(workspace: &Workspace, ids: Vec<String>) -> Result<Plan> {
    let mut selection = selection(&workspace.request.choice);
    if selection.cases.is_none() {
        selection.cases = Some(Vec::new());
        selection.whole_testsets = ids;
        selection.cases_must_exist = false;
    }
    plan_selection(workspace, &selection)
}

fn selection(choice: &CaseChoice) -> Selection {
    let mut selection = Selection {
        function: choice.function.clone(),
        device: choice.device.clone(),
        cases: (!choice.cases.is_empty()).then(|| choice.cases.clone()),
        whole_testsets: Vec::new(),
        with_all_corners: choice.cases.iter().cloned().collect(),
        cases_must_exist: true,
        sample: choice.sample,
        max_samples: choice.max_samples,
        overrides: choice.overrides.clone(),
    };
    if let Some(earlier) = &choice.earlier_failures {
        selection.cases = Some(earlier.cases.clone());
        selection.whole_testsets = earlier.testsets.clone();
        selection.with_all_corners = earlier.at_corners.iter().cloned().collect();
        selection.cases_must_exist = false;
    }
    selection
}

fn plan_selection(workspace: &Workspace, selection: &Selection) -> Result<Plan> {
    let found = files_to_read(workspace, selection)?;
    require_readers(workspace, selection, &found)?;
    // Only `--case` reaches the findings that are not saved.
    let names_finding = workspace.request.choice.cases.iter().any(CaseId::replays_fuzz_input);
    let fuzz_folder = names_finding.then(|| workspace.fuzz_folder());
    let context = Context {
        project: &workspace.project,
        platform: &workspace.platform,
        devices: &workspace.devices,
        config: &workspace.config,
        python: &workspace.python,
        headers: &workspace.headers(),
        rust_references: &RustReferences::names(),
        seed: workspace.request.seed(),
        fuzz_folder: fuzz_folder.as_deref(),
    };
    let mut testsets = testset::load_all(found, &context);
    testsets.read.retain(|testset| selection.may_take_from(&testset.info().id));
    let mut unreadable = Vec::new();
    for (testset, diagnostic) in testsets.unreadable {
        if selection.may_take_from(&testset) {
            unreadable.push(PlanningIssue { testset, diagnostic });
        }
    }
    let mut plan = workspace.planner().plan(selection, &testsets.read, unreadable)?;
    // A testset that is broken for now may have the very cases that a known failure is for.
    if is_whole_project(workspace, selection) && workspace.excuses_all(&plan.issues) {
        let unmatched = unused::unmatched_known_failures(&workspace.project, &plan, &all_ids(&testsets.read, &plan));
        plan.warnings.extend(unmatched);
    }
    Ok(match workspace.request.choice.shard {
        Some(shard) => cut_to_shard(workspace, plan, shard),
        None => plan,
    })
}

/// Leaves out the testsets that the selection cannot take from, since reading a Python testset is slow.
fn files_to_read(workspace: &Workspace, selection: &Selection) -> Result<Vec<Found>> {
    let mut found = workspace.discover()?;
    if found.is_empty() {
        output::note("no testset.toml was found");
    }
    let has_case = |id: &CaseId| found.iter().any(|found| id.as_str() == found.id || id.is_of_testset(&found.id));
    let has_testset = |id: &String| found.iter().any(|found| found.id == *id);
    // A testset that was not found may be one that a Python testset names as an index.
    let needs_indexes =
        !(selection.cases.iter().flatten().all(has_case) && selection.whole_testsets.iter().all(has_testset));
    found.retain(|found| selection.may_take_from(&found.id) || (needs_indexes && found.is_python()));
    Ok(found)
}

/// Checks for the tools that reading the testsets takes. The plan then says what else is needed.
fn require_readers(workspace: &Workspace, selection: &Selection, found: &[Found]) -> Result<()> {
    let install = workspace.request.setup.install_tools;
    if found.iter().any(Found::is_python) {
        install::require([workspace.python.tool.clone()], install)?;
    }
    if !install {
        return Ok(());
    }
    let texts: Vec<String> = found.iter().filter_map(|found| files::read_text(&found.path).ok()).collect();
    let may_be_tested = |device: &&Arc<Device>| {
        let name = &device.name;
        let is_named = texts.iter().any(|text| text::find_word(text, name).is_some());
        let is_chosen = selection.device.as_ref().is_none_or(|regex| regex.is_match(name));
        let can_run = workspace.platform.cannot_run(device).is_none();
        is_chosen && can_run && (is_named || workspace.project.default_devices.contains(name))
    };
    let devices: Vec<&Arc<Device>> = workspace.devices.iter().filter(may_be_tested).collect();
    // The plan asks QEMU which vector lengths it runs.
    let with_vectors =
        devices.iter().filter(|device| device.isa.has_vectors() && workspace.platform.chooses_qemu_cpu());
    install::require(Vec::from_iter(with_vectors.flat_map(|device| workspace.platform.tools(device.arch))), install)?;
    let reads_headers = |found: &Found| {
        let names_some = || files::read_text(&found.path).is_ok_and(|text| text.contains("headers"));
        !found.is_python() && (!workspace.project.library.headers.is_empty() || names_some())
    };
    if found.iter().any(reads_headers) {
        // A device's compiler may bring the libclang that reads its headers, so the compilers come first.
        let devices = devices.into_iter().chain([workspace.first_device()]);
        let compilers = devices.flat_map(|device| workspace.header_compilers(device));
        install::require(Vec::from_iter(compilers.filter(|compiler| !compiler.packages.is_empty())), install)?;
        install::offer_libclang(install)?;
    }
    Ok(())
}

/// Whether a plan with this selection has every case of the project.
fn is_whole_project(workspace: &Workspace, selection: &Selection) -> bool {
    let chosen = workspace.chosen_paths();
    let is_covered = |folder: &PathBuf| chosen.iter().any(|path| folder.starts_with(path));
    let has_all_testsets = chosen.is_empty() || workspace.project.testsets.iter().all(is_covered);
    has_all_testsets && selection.takes_everything()
}

/// The ids of the testsets that were read, and of those that could not be.
fn all_ids<'a>(read: &'a [Testset], plan: &'a Plan) -> Vec<&'a str> {
    let read = read.iter().map(|testset| testset.info().id.as_str());
    read.chain(plan.issues.iter().map(|issue| issue.testset.as_str())).collect()
}

fn cut_to_shard(workspace: &Workspace, plan: Plan, shard: Shard) -> Plan {
    let setup = &workspace.request.setup;
    let library = &workspace.project.library;
    // Shards belong together only if they agree in all of these.
    let flags = (
        workspace.config.defines(),
        &setup.oracles,
        workspace.sanitizers.kinds(),
        setup.is_report_only,
        workspace.platform.counters.len(),
        &library.defines,
        &library.flags,
    );
    let corners = (&workspace.request.run.corners, &workspace.project.corners);
    // A run that says nothing of corners keeps the identity that earlier releases gave its plan.
    let is_default = corners.0.is_default() && *corners.1 == CornerSettings::default();
    if is_default { shard.of(plan, flags) } else { shard.of(plan, (flags, corners)) }
}
