//! Plans instruction tests and interleaving tests: where they run, and whether they can.

use std::sync::Arc;

use super::outline::{Admission, Expanded, Outline, lacks};
use super::{Case, InstructionTest, InterleavingTest, RunPlatforms, Site, Skip, SkipReason, TestKind};
use crate::base::{Diagnostic, Result, parallel};
use crate::config::{Feature, PlatformConfig};
use crate::input::testset::{InterleaveTestset, IsaTestset};

const INSTRUCTION_CASE_COST: u64 = 200_000;
const INTERLEAVING_CASE_COST: u64 = 100_000_000;

pub fn expand_instructions(run: &RunPlatforms<'_>, testset: &Arc<IsaTestset>, outline: Outline) -> Expanded {
    let sites = match instruction_sites(run, &outline.info.device.name) {
        Ok(sites) => sites,
        Err(error) => return reject_all(&outline, &error),
    };
    let variant = &outline.info.variant;
    let admission = admit_all(&outline, |case| {
        let instructions = testset.resolve(variant, &case.point, sites[0].platform.ram.start)?;
        if instructions.end.is_none() && run.oracles.is_empty() {
            let error = instructions.at.error("this case checks nothing: it has no `end`");
            return Err(error.hint("give it one, which is `end = {}` if nothing may change, or pass --oracle"));
        }
        let mut requires = testset.requires(variant);
        if instructions.names_float_register() {
            requires.push(Feature::Fpu);
        }
        case.cost = INSTRUCTION_CASE_COST;
        case.skip = skip(&sites, &requires);
        Ok(())
    });
    admission.into_test(outline.info, TestKind::Instructions(InstructionTest { testset: testset.clone(), sites }))
}

pub fn expand_interleaving(run: &RunPlatforms<'_>, testset: &Arc<InterleaveTestset>, outline: Outline) -> Expanded {
    let site = match stepping_site(run, run.platform.clone(), &outline.info.device.name) {
        Ok(site) => site,
        Err(error) => return reject_all(&outline, &error),
    };
    let mut requires = outline.info.testset.requires.clone();
    requires.push(Feature::Gdb);
    let admission = admit_all(&outline, |case| {
        case.cost = INTERLEAVING_CASE_COST;
        case.skip = obstacle(&site, &requires);
        Ok(())
    });
    admission.into_test(outline.info, TestKind::Interleaving(InterleavingTest { testset: testset.clone(), site }))
}

/// `admit` gives a case its cost and its skip, or rejects it with an error.
fn admit_all(outline: &Outline, admit: impl Fn(&mut Case) -> Result<()> + Sync) -> Admission {
    let try_case = |index: usize| {
        let mut case = outline.case(index);
        let check = admit(&mut case);
        (case, check)
    };
    let tried: Vec<(Case, Result<()>)> = parallel::map(0..outline.case_count(), try_case);
    let mut admission = Admission::default();
    for (case, check) in tried {
        admission.add(&outline.info, case, check);
    }
    admission
}

fn reject_all(outline: &Outline, error: &Diagnostic) -> Expanded {
    Expanded { test: None, rejected: admit_all(outline, |_| Err(error.clone())).rejected }
}

/// A platform that has a twin behind a gdb stub steps there.
fn stepping_site(run: &RunPlatforms<'_>, platform: PlatformConfig, device: &str) -> Result<Site> {
    match &platform.gdb_platform {
        Some(twin) => run.site(run.project.platform(twin)?, device),
        None => run.site(platform, device),
    }
}

/// Gives the site under test, and then those of `--oracle`.
fn instruction_sites(run: &RunPlatforms<'_>, device: &str) -> Result<Vec<Site>> {
    let mut sites = vec![stepping_site(run, run.platform.clone(), device)?];
    let mut oracles = Vec::new();
    for name in run.oracles {
        stepping_site(run, run.project.platform(name)?, device)?.add_to(&mut oracles);
    }
    sites.extend(oracles);
    Ok(sites)
}

/// Says why a case cannot run on the first of `sites`, or on one of the oracles that follow it.
fn skip(sites: &[Site], requires: &[Feature]) -> Option<Skip> {
    let (own, oracles) = sites.split_first()?;
    let same_as_own = |oracle: &Site| {
        let name = &oracle.platform.name;
        let is_own = *name == own.platform.name;
        is_own.then(|| SkipReason::OwnOracle.because(format!("the oracle {name} is where the case itself runs")))
    };
    let obstacle_at_oracle = |oracle: &Site| obstacle(oracle, requires).or_else(|| same_as_own(oracle));
    obstacle(own, requires).or_else(|| oracles.iter().find_map(obstacle_at_oracle))
}

fn obstacle(Site { platform, device }: &Site, requires: &[Feature]) -> Option<Skip> {
    if let Some(why) = platform.cannot_run(device) {
        return Some(SkipReason::Unsupported.because(why));
    }
    let has_gdb = platform.has(device, Feature::Gdb);
    // Without a debugger, a routine loads and saves the state, and that routine knows no float registers.
    let is_lacking = |feature: &Feature| !platform.has(device, *feature) || (*feature == Feature::Fpu && !has_gdb);
    let lacking = requires.iter().copied().find(is_lacking);
    if lacking == Some(Feature::Gdb) {
        let message = format!("{} cannot step: that needs gdb's remote protocol", platform.name);
        return Some(SkipReason::Unsupported.because(message));
    }
    if !has_gdb && !platform.runs_state_routine() {
        return Some(SkipReason::Unsupported.because(format!("{} runs no instruction tests", platform.name)));
    }
    lacking.map(|feature| lacks(feature, platform, device))
}
