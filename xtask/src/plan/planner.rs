//! Expands the selected sweeps, and tries every point before anything is built.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::model::{CReference, test_name};
use super::selection::{Chosen, MAX_CASES, params_of};
use super::{Case, Oracle, Plan, PlanningIssue, Selection, Skip, SkipReason, Test};
use crate::base::{Diagnostic, Result, text};
use crate::config::{Device, PlatformConfig, Project};
use crate::spec::{CaseSpec, Layout, MAX_CASE_BYTES, Point, Reference, Signature};
use crate::testset::{Axis, Kind, Testset, Variant};

/// How many points are resolved at once.
const BATCH: usize = 256;
/// The most distinct texts of C in one test. Each is compiled.
const MAX_SIGNATURES: usize = 10_000;

pub struct Planner<'a> {
    pub platform: &'a PlatformConfig,
    pub devices: &'a [Arc<Device>],
    pub selection: &'a Selection,
    /// The platforms of `--oracle`.
    pub oracles: &'a [String],
    pub project: &'a Project,
}

/// A test whose points are chosen but not yet resolved.
struct Outline {
    testset: Arc<dyn Testset>,
    variant: Variant,
    axes: Vec<Axis>,
    chosen: Chosen,
}

/// A point that could not be planned.
struct Rejected {
    case_id: String,
    diagnostic: Diagnostic,
}

impl Planner<'_> {
    /// `unreadable` are the testsets that did not load. An error means that the flags are wrong.
    pub fn plan(&self, testsets: &[Arc<dyn Testset>], unreadable: Vec<PlanningIssue>) -> Result<Plan> {
        let mut plan = Plan { issues: unreadable, ..Plan::default() };
        let (mut outlines, mut room) = (Vec::new(), MAX_CASES);
        let mut sweeps: Vec<Arc<str>> = Vec::new();
        for testset in testsets {
            let info = testset.info();
            let mut errors: Vec<Diagnostic> = Vec::new();
            for variant in &info.variants {
                let mut axes = match testset.axes(variant) {
                    Ok(axes) => axes,
                    Err(error) => {
                        errors.extend(self.selection.takes(variant).then_some(error));
                        continue;
                    }
                };
                sweeps.extend(axes.iter().map(|axis| axis.name.clone()));
                if !self.selection.takes(variant) {
                    continue;
                }
                self.selection.apply_overrides(&mut axes);
                let chosen = if self.selection.takes_whole(&info.id) {
                    self.selection.choose(&axes)
                } else {
                    Some(self.selection.named_points(&test_name(&info.id, variant), &axes).map_err(Diagnostic::new)?)
                };
                match chosen.filter(|chosen| chosen.count() <= room) {
                    Some(chosen) => {
                        room -= chosen.count();
                        outlines.push(Outline { testset: testset.clone(), variant: variant.clone(), axes, chosen });
                    }
                    None => {
                        errors.push(
                            (info.at.error(format!("these sweeps take the plan past its limit of {MAX_CASES} cases")))
                                .hint("shorten them, or pass --max-samples"),
                        );
                        outlines.retain(|outline| outline.testset.info().id != info.id);
                        break;
                    }
                }
            }
            errors.dedup_by(|a, b| a.message == b.message);
            plan.issues
                .extend(errors.into_iter().map(|diagnostic| PlanningIssue { testset: info.id.clone(), diagnostic }));
        }
        self.check_flags(testsets, sweeps, &plan.issues)?;

        let planned: Vec<(Test, Vec<Rejected>)> =
            outlines.into_par_iter().map(|outline| self.expand(outline)).collect();
        for of_testset in planned.chunk_by(|(a, _), (b, _)| Arc::ptr_eq(&a.testset, &b.testset)) {
            let rejected = of_testset.iter().flat_map(|(_, rejected)| rejected);
            plan.issues.extend(summarise(&of_testset[0].0.testset.info().id, rejected));
        }
        plan.tests = planned.into_iter().map(|(test, _)| test).filter(|test| !test.cases.is_empty()).collect();
        plan.issues.sort_by(|a, b| a.testset.cmp(&b.testset));
        Ok(plan)
    }

    /// A flag that matches nothing is a mistake, unless what it means may be in a testset that is broken.
    fn check_flags(
        &self,
        testsets: &[Arc<dyn Testset>],
        mut sweeps: Vec<Arc<str>>,
        issues: &[PlanningIssue],
    ) -> Result<()> {
        if !issues.is_empty() || self.selection.is_partial() {
            return Ok(());
        }
        sweeps.sort();
        sweeps.dedup();
        if let Some(name) = self
            .selection
            .overrides
            .iter()
            .map(|set| &set.name)
            .find(|name| !sweeps.iter().any(|known| **known == ***name))
        {
            return Err(
                Diagnostic::new(format!("--set {name}: no testset has a sweep named `{name}`")).suggest(name, &sweeps)
            );
        }
        let infos = testsets.iter().map(|testset| testset.info());
        let tests: Vec<String> =
            infos.flat_map(|info| info.variants.iter().map(|variant| test_name(&info.id, variant))).collect();
        let mut ids = self.selection.cases.iter().flatten().filter(|_| self.selection.cases_must_exist);
        match ids.find(|id| !tests.iter().any(|test| params_of(id, test).is_some())) {
            Some(id) => {
                Err(Diagnostic::new(format!("--case {id}: there is no such test")).hint("`list` prints the ids"))
            }
            None => Ok(()),
        }
    }

    fn expand(&self, outline: Outline) -> (Test, Vec<Rejected>) {
        let Outline { testset, variant, axes, chosen } = outline;
        let device =
            self.devices.iter().find(|device| device.name == variant.device).unwrap_or(&self.devices[0]).clone();
        let mut test = Test {
            testset,
            variant,
            device,
            cases: Vec::new(),
            signatures: Vec::new(),
            c_reference: None,
            script: None,
            oracles: Vec::new(),
            stepper: None,
        };
        let (mut rejected, mut seen) = (Vec::new(), HashSet::new());
        let mut points = chosen.expand(&axes).into_iter();
        if test.testset.info().kind != Kind::Kernel {
            for (point, sample) in points.by_ref() {
                let mut case = Case { point, sample, skip: None, cost: 0 };
                match self.admit_stepped(&mut test, &mut case) {
                    Ok(()) => test.cases.push(case),
                    Err(diagnostic) => rejected.push(Rejected { case_id: test.case_id(&case).to_string(), diagnostic }),
                }
            }
        }
        while points.len() > 0 {
            let batch: Vec<(Point, Option<u64>)> = points.by_ref().take(BATCH).collect();
            let specs = test.testset.resolve(&test.variant, &batch.iter().map(|(point, _)| point).collect::<Vec<_>>());
            for ((point, sample), spec) in batch.into_iter().zip(specs) {
                let mut case = Case { point, sample, skip: None, cost: 0 };
                match spec.and_then(|spec| self.admit(&mut test, &mut case, &spec, &mut seen)) {
                    Ok(()) => test.cases.push(case),
                    Err(diagnostic) => rejected.push(Rejected { case_id: test.case_id(&case).to_string(), diagnostic }),
                }
            }
        }
        (test, rejected)
    }

    /// The testset's own first. A test's reference is of one kind in all of its cases.
    fn oracles(&self, test: &Test, spec: &CaseSpec) -> Result<Vec<Oracle>> {
        let oracle = |platform: Option<&String>, device: Option<&String>| {
            let platform = Arc::new(platform.map_or(Ok(self.platform.clone()), |name| self.project.platform(name))?);
            let device = Arc::new(self.project.device(device.unwrap_or(&test.device.name), &platform)?);
            Ok(Oracle { platform, device })
        };
        let own = match &spec.reference {
            Reference::Oracle { platform, device, at } => {
                let placed = |error: Diagnostic| Diagnostic { at: error.at.or(Some(at.clone())), ..error };
                Some(oracle(platform.as_ref(), device.as_ref()).map_err(placed))
            }
            _ => None,
        };
        own.into_iter().chain(self.oracles.iter().map(|name| oracle(Some(name), None))).collect()
    }

    fn skip(&self, test: &Test, spec: &CaseSpec) -> Option<Skip> {
        let cores = spec.cores().unwrap_or(if test.variant.is_parallel() { 2 } else { 1 });
        let lacks = |platform: &PlatformConfig, device: &Device| {
            let feature = test.testset.info().requires.iter().find(|&&feature| !platform.has(device, feature));
            let feature = feature.map(|feature| {
                format!("requires {}, which {} on {} lacks", feature.name(), device.name, platform.name)
            });
            let few = (cores > device.cores.into())
                .then(|| format!("needs {cores} cores, and {} has {}", device.name, device.cores));
            feature.map(|why| SkipReason::Requires.because(why)).or(few.map(|why| SkipReason::Cores.because(why)))
        };
        let of_oracle = |oracle: &Oracle| match oracle.platform.name == self.platform.name
            && oracle.device.name == test.device.name
        {
            true => Some(SkipReason::OwnOracle.because(format!("{oracle} is where the case itself runs"))),
            false => lacks(&oracle.platform, &oracle.device),
        };
        lacks(self.platform, &test.device).or_else(|| test.oracles.iter().find_map(of_oracle))
    }

    /// Checks that the case can run, and notes what must be built for it.
    fn admit(
        &self,
        test: &mut Test,
        case: &mut Case,
        spec: &CaseSpec,
        seen: &mut HashSet<(bool, Signature)>,
    ) -> Result<()> {
        let at = &test.testset.info().at;
        if !spec.checks_something() && test.testset.expected_error().is_none() {
            return Err((at.error("this testset checks nothing"))
                .hint("it needs an `output` or `inplace` argument without `skip_check`, or `[returns]`"));
        }
        if test.cases.is_empty() {
            test.oracles = self.oracles(test, spec)?;
        }
        case.skip = self.skip(test, spec);
        if case.skip.is_some() {
            return Ok(());
        }
        test.oracles
            .iter()
            .try_for_each(|oracle| Self::check_memory(spec, &oracle.platform, &oracle.device).map(drop))?;
        let bytes = Self::check_memory(spec, self.platform, &test.device)?;
        case.cost = 20_000 + 5 * bytes as u64 + spec.ops.unwrap_or(0).min(1 << 32) * 8;
        if test.signatures.len() >= MAX_SIGNATURES {
            return Err((at.error(format!("this test has more than {MAX_SIGNATURES} different texts of C")))
                .hint("pass what varies as a scalar with `in_function = false`, not through a template"));
        }
        if let Reference::Python { script, .. } = &spec.reference {
            test.script.get_or_insert_with(|| script.clone());
        }
        let signature = Signature::of_kernel(spec, &test.variant.function);
        if seen.insert((false, signature.clone())) {
            test.signatures.push(signature);
        }
        if let (Reference::C { sources, at, .. }, Some(signature)) = (&spec.reference, Signature::of_reference(spec))
            && seen.insert((true, signature.clone()))
        {
            let empty = || CReference { at: at.clone(), sources: sources.clone(), signatures: Vec::new() };
            test.c_reference.get_or_insert_with(empty).signatures.push(signature);
        }
        Ok(())
    }

    /// Gives the bytes that the case moves.
    fn check_memory(spec: &CaseSpec, platform: &PlatformConfig, device: &Device) -> Result<usize> {
        let layout = Layout::of(spec, device.l1_bytes > 0);
        let Some((_, largest, _)) = spec.arrays().max_by_key(|(_, _, array)| array.bytes() + array.offset) else {
            return Ok(0);
        };
        let moved = (layout.main_bytes + layout.l1_bytes) * spec.calls as usize;
        let too_large = |needed: usize, memory: &str, size: u32| {
            largest.at.error(format!(
                "the buffers and their guards need {needed} bytes of {memory}, and {} has {size}",
                device.name
            ))
        };
        if layout.l1_bytes > device.l1_bytes as usize {
            Err(too_large(layout.l1_bytes, "L1", device.l1_bytes).hint("set `use_l1 = false` on the largest"))
        } else if layout.main_bytes > platform.ram.bytes as usize {
            Err(too_large(layout.main_bytes, &format!("memory on {}", platform.name), platform.ram.bytes))
        } else if moved > MAX_CASE_BYTES {
            Err(largest.at.error(format!(
                "the buffers of all calls come to {moved} bytes, beyond the limit of {} MiB for a case",
                MAX_CASE_BYTES >> 20
            )))
        } else {
            Ok(moved)
        }
    }
}

/// One issue for each place in the file, however many cases it spoils.
fn summarise<'a>(testset: &str, rejected: impl Iterator<Item = &'a Rejected>) -> Vec<PlanningIssue> {
    let place = |rejected: &Rejected| rejected.diagnostic.at.as_ref().map(|at| at.span.clone());
    let mut groups: Vec<(&Rejected, usize)> = Vec::new();
    for one in rejected {
        match groups.iter_mut().find(|(first, _)| place(first) == place(one)) {
            Some((_, more)) => *more += 1,
            None => groups.push((one, 0)),
        }
    }
    let issue = |(first, more): (&Rejected, usize)| {
        let mut diagnostic = first.diagnostic.clone();
        let others = if more == 0 { String::new() } else { format!(" and {}", text::count(more, "more case")) };
        diagnostic.message += &format!(" (in {}{others})", first.case_id);
        PlanningIssue { testset: testset.to_owned(), diagnostic }
    };
    groups.into_iter().map(issue).collect()
}
