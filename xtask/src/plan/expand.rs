//! Tries every point of a test before anything is built.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::model::CReference;
use super::selection::Chosen;
use super::{Case, Oracle, Planner, Skip, SkipReason, Test};
use crate::base::{Diagnostic, Result};
use crate::config::{Device, PlatformConfig};
use crate::spec::{Arg, ArgKind, Array, CaseSpec, Data, Layout, MAX_CASE_BYTES, Point, Reference, Signature};
use crate::testset::{Axis, Kind, Testset, Variant};

/// How many points one thread resolves at once.
const BATCH: usize = 128;
/// The most distinct texts of C in one test. Each is compiled.
const MAX_SIGNATURES: usize = 10_000;
/// About how much of what it has resolved a plan keeps for the run.
const KEPT_BYTES: usize = 64 << 20;

/// A test whose points are chosen but not yet resolved.
pub struct Outline {
    pub testset: Arc<dyn Testset>,
    pub variant: Variant,
    pub axes: Vec<Axis>,
    pub chosen: Chosen,
}

/// A point that could not be planned.
pub struct Rejected {
    pub case_id: String,
    pub diagnostic: Diagnostic,
}

impl Test {
    /// Adds a later part of the same test. `seen` has its signatures so far, and whether each is a reference's.
    fn append(&mut self, part: Self, seen: &mut HashSet<(bool, Signature)>) {
        if self.cases.is_empty() {
            (self.oracles, self.stepper) = (part.oracles, part.stepper);
        }
        self.cases.extend(part.cases);
        self.script = self.script.take().or(part.script);
        self.signatures.extend(part.signatures.into_iter().filter(|one| seen.insert((false, one.clone()))));
        if let Some(CReference { at, sources, signatures }) = part.c_reference {
            let own = self.c_reference.get_or_insert(CReference { at, sources, signatures: Vec::new() });
            own.signatures.extend(signatures.into_iter().filter(|one| seen.insert((true, one.clone()))));
        }
    }
}

/// Most cases have the signature of the one before.
fn note(signatures: &mut Vec<Signature>, signature: Signature) {
    if signatures.last() != Some(&signature) {
        signatures.push(signature);
    }
}

/// Only what Python has a part in is slow enough to be worth its memory.
fn keep(spec: CaseSpec, kept: &AtomicUsize) -> Option<Box<CaseSpec>> {
    let Reference::Python { env, .. } = &spec.reference else { return None };
    let given = |arg: &Arg| match &arg.kind {
        ArgKind::Array(Array { data: Data::Bytes(bytes), .. }) => bytes.len(),
        ArgKind::Custom { code, .. } => code.len(),
        _ => 0,
    };
    let texts = env.to_string().len() + spec.setup.as_ref().map_or(0, String::len);
    let bytes = 1024 + texts + spec.args.iter().map(|arg| size_of::<Arg>() + given(arg)).sum::<usize>();
    let add = |sum: usize| Some(sum + bytes).filter(|sum| *sum <= KEPT_BYTES);
    kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok().then(|| spec.into())
}

impl Planner<'_> {
    /// `kept` counts the bytes of `CaseSpec`s that the whole plan holds.
    pub(super) fn expand(
        &self,
        Outline { testset, variant, axes, chosen }: Outline,
        kept: &AtomicUsize,
    ) -> (Test, Vec<Rejected>) {
        let device = self.devices.iter().find(|device| device.name == variant.device).unwrap_or(&self.devices[0]);
        let empty = || Test {
            testset: testset.clone(),
            variant: variant.clone(),
            device: device.clone(),
            cases: Vec::new(),
            signatures: Vec::new(),
            c_reference: None,
            script: None,
            oracles: Vec::new(),
            stepper: None,
        };
        let (mut test, mut rejected, mut seen) = (empty(), Vec::new(), HashSet::new());
        let (count, step) = (chosen.count() as usize, 64 * BATCH);
        for from in (0..count).step_by(step) {
            let points = |at: usize| (at..count.min(at + BATCH)).map(|index| chosen.get(&axes, index)).collect();
            let starts = (from..count.min(from + step)).into_par_iter().step_by(BATCH);
            for (part, refused) in starts.map(|at| self.admit_all(empty(), points(at), kept)).collect::<Vec<_>>() {
                test.append(part, &mut seen);
                rejected.extend(refused);
            }
            if test.signatures.len() > MAX_SIGNATURES {
                let error =
                    testset.info().at.error(format!("this test has more than {MAX_SIGNATURES} different texts of C"));
                let hint = "pass what varies as a scalar with `in_function = false`, not through a template";
                return (empty(), vec![Rejected { case_id: test.name(), diagnostic: error.hint(hint) }]);
            }
        }
        (test, rejected)
    }

    fn admit_all(&self, mut test: Test, batch: Vec<(Point, Option<u64>)>, kept: &AtomicUsize) -> (Test, Vec<Rejected>) {
        let points: Vec<&Point> = batch.iter().map(|(point, _)| point).collect();
        let (mut specs, mut rejected) = (test.testset.resolve(&test.variant, &points).into_iter(), Vec::new());
        for (point, sample) in batch {
            let mut case = Case { point, spec: None, sample, skip: None, cost: 0 };
            let admitted = match (test.testset.info().kind, specs.next()) {
                (Kind::Kernel, Some(spec)) => {
                    spec.and_then(|spec| self.admit(&mut test, &mut case, &spec).map(|()| case.spec = keep(spec, kept)))
                }
                _ => self.admit_stepped(&mut test, &mut case),
            };
            match admitted {
                Ok(()) => test.cases.push(case),
                Err(diagnostic) => rejected.push(Rejected { case_id: test.case_id(&case).to_string(), diagnostic }),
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
    fn admit(&self, test: &mut Test, case: &mut Case, spec: &CaseSpec) -> Result<()> {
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
        if let Reference::Python { script, .. } = &spec.reference {
            test.script.get_or_insert_with(|| script.clone());
        }
        note(&mut test.signatures, Signature::of_kernel(spec, &test.variant.function));
        if let (Reference::C { sources, at, .. }, Some(signature)) = (&spec.reference, Signature::of_reference(spec)) {
            let empty = || CReference { at: at.clone(), sources: sources.clone(), signatures: Vec::new() };
            note(&mut test.c_reference.get_or_insert_with(empty).signatures, signature);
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
