//! Tries every point of a kernel test before anything is built, and notes what must be built for it.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::corners::Shape;
use super::outline::{Admission, Expanded, Outline, Rejected, lacks};
use super::{CReference, Case, KernelTest, RunPlatforms, Site, Skip, SkipReason, Test, TestInfo, TestKind};
use crate::base::{Diagnostic, Result, parallel};
use crate::config::{CornerRules, Device, PlatformConfig};
use crate::input::testset::KernelTestset;
use crate::spec::{Arg, ArgKind, Array, CaseSpec, Data, Layout, MAX_CASE_BYTES, Point, Reference, Signature};

/// One thread resolves this many points at once.
const POINTS_IN_A_PART: usize = 128;
/// The limit on signatures is checked after this many points, so that a test far past it is refused quickly.
const POINTS_BETWEEN_CHECKS: usize = 64 * POINTS_IN_A_PART;
/// The most distinct texts of C in one test. Each is compiled.
const MAX_SIGNATURES: usize = 10_000;
/// A plan keeps about this much of what it has resolved for the run.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// Counts the bytes of the specs that a whole plan keeps.
#[derive(Default)]
pub struct KeptSpecs {
    bytes: AtomicUsize,
}

impl KeptSpecs {
    /// Only a spec that Python has a part in is slow enough to resolve to be worth its memory.
    fn keep(&self, spec: CaseSpec) -> Option<Box<CaseSpec>> {
        let Reference::Python { env, .. } = &spec.reference else { return None };
        let given_bytes = |arg: &Arg| match &arg.kind {
            ArgKind::Array(Array { data: Data::Bytes(bytes), .. }) => bytes.len(),
            ArgKind::Custom { code, .. } => code.len(),
            _ => 0,
        };
        let text_bytes = env.to_string().len() + spec.setup.as_ref().map_or(0, String::len);
        let arg_bytes: usize = spec.args.iter().map(|arg| size_of::<Arg>() + given_bytes(arg)).sum();
        let bytes = 1024 + text_bytes + arg_bytes;
        let add = |kept: usize| Some(kept + bytes).filter(|sum| *sum <= MAX_KEPT_BYTES);
        self.bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).ok()?;
        Some(spec.into())
    }
}

/// Some consecutive cases of a test, and what they need built.
struct Part {
    test: KernelTest,
    admission: Admission,
}

/// The signatures that a test has so far.
#[derive(Default)]
struct SeenSignatures {
    of_kernel: HashSet<Signature>,
    of_reference: HashSet<Signature>,
}

impl Part {
    fn new(testset: &Arc<dyn KernelTestset>) -> Self {
        let test = KernelTest {
            testset: testset.clone(),
            axes: Vec::new(),
            signatures: Vec::new(),
            c_reference: None,
            python_reference: None,
            oracles: Vec::new(),
            corners: CornerRules::default(),
        };
        Self { test, admission: Admission::default() }
    }

    fn append(&mut self, later: Self, seen: &mut SeenSignatures) {
        let test = &mut self.test;
        if self.admission.cases.is_empty() {
            test.oracles = later.test.oracles;
        }
        self.admission.append(later.admission);
        test.python_reference = test.python_reference.take().or(later.test.python_reference);
        test.signatures.extend(later.test.signatures.into_iter().filter(|one| seen.of_kernel.insert(one.clone())));
        if let Some(CReference { at, sources, signatures }) = later.test.c_reference {
            let reference = test.c_reference.get_or_insert(CReference { at, sources, signatures: Vec::new() });
            reference.signatures.extend(signatures.into_iter().filter(|one| seen.of_reference.insert(one.clone())));
        }
    }

    /// Notes the stubs and the reference that a case needs.
    fn add_needs(&mut self, info: &TestInfo, spec: &CaseSpec) {
        let test = &mut self.test;
        add_signature(&mut test.signatures, Signature::of_kernel(spec, &info.variant.function));
        if let Reference::Python { script, .. } = &spec.reference {
            test.python_reference.get_or_insert_with(|| script.clone());
        }
        if let Reference::C { sources, at, .. } = &spec.reference
            && let Some(signature) = Signature::of_reference(spec)
        {
            let empty = || CReference { at: at.clone(), sources: sources.clone(), signatures: Vec::new() };
            add_signature(&mut test.c_reference.get_or_insert_with(empty).signatures, signature);
        }
    }
}

/// Most cases have the signature of the case before. [`Part::append`] removes the repeats that this lets through.
fn add_signature(signatures: &mut Vec<Signature>, signature: Signature) {
    if signatures.last() != Some(&signature) {
        signatures.push(signature);
    }
}

/// Admits the points of an outline, side by side.
pub fn expand(
    run: &RunPlatforms<'_>,
    testset: &Arc<dyn KernelTestset>,
    outline: Outline,
    kept: &KeptSpecs,
) -> Expanded {
    let mut whole = Part::new(testset);
    let mut seen = SeenSignatures::default();
    let count = outline.case_count();
    for first in (0..count).step_by(POINTS_BETWEEN_CHECKS) {
        let end = count.min(first + POINTS_BETWEEN_CHECKS);
        let starts = (first..end).step_by(POINTS_IN_A_PART);
        let admit = |start: usize| admit_part(run, testset, &outline, start..end.min(start + POINTS_IN_A_PART), kept);
        for part in parallel::map(starts, admit) {
            whole.append(part, &mut seen);
        }
        if whole.test.signatures.len() > MAX_SIGNATURES {
            return too_many_signatures(&outline.info);
        }
    }
    whole.test.axes = outline.axes;
    let mut info = outline.info;
    if whole.test.signatures.iter().any(Signature::has_half_floats) {
        let oracles = whole.test.oracles.iter_mut().map(|oracle| &mut oracle.device);
        for device in oracles.chain([&mut info.device]) {
            *device = Arc::new(device.passing_half_floats());
        }
    }
    whole.admission.into_test(info, TestKind::Kernel(whole.test))
}

/// The warning for a test whose longest sum has so many terms that its proven bound says next to nothing.
pub fn warn_of_loose_bound(test: &Test) -> Option<String> {
    let kernel = test.as_kernel().filter(|_| test.info.device.passes_half_floats)?;
    let largest = test.cases_to_run().max_by_key(|case| case.cost)?;
    let spec = kernel.specs(&test.info.variant, &[largest]).pop()?.ok()?;
    let Reference::Exact(exact) = &spec.reference else { return None };
    let terms = exact.terms_beyond_proof(&spec)?;
    Some(format!(
        "the proven bound of {} admits almost any result, since {terms} terms are summed in 16 bits; \
         if the kernel sums in float, give the reference `accumulator = \"float\"`",
        test.info.variant.function
    ))
}

/// The warning for a test in which `--oracle` has no result to compare.
pub fn warn_of_idle_oracle(test: &Test) -> Option<String> {
    let kernel = test.as_kernel()?;
    let oracle = kernel.oracles.first()?;
    let spec = kernel.specs(&test.info.variant, &[test.cases_to_run().next()?]).pop()?.ok()?;
    let is_idle = matches!(spec.reference, Reference::None) && !spec.checks_something();
    is_idle.then(|| {
        format!(
            "--oracle compares no result of {}, whose reference is \"none\"; use `reference = {{ platform = \"{}\" }}`",
            test.info.testset.id, oracle.platform.name
        )
    })
}

fn too_many_signatures(info: &TestInfo) -> Expanded {
    let error = info.testset.at.error(format!("this test has more than {MAX_SIGNATURES} different texts of C"));
    let diagnostic = error.hint("pass what varies as a scalar with `in_function = false`, not through a template");
    Expanded { test: None, rejected: vec![Rejected { case_id: info.name(), diagnostic }] }
}

fn admit_part(
    run: &RunPlatforms<'_>,
    testset: &Arc<dyn KernelTestset>,
    outline: &Outline,
    indices: Range<usize>,
    kept: &KeptSpecs,
) -> Part {
    let info = &outline.info;
    let cases: Vec<Case> = indices.map(|index| outline.case(index)).collect();
    let points: Vec<&Point> = cases.iter().map(|case| &case.point).collect();
    let mut part = Part::new(testset);
    // The device's headers may be of no use on such a platform, so its cases are not even resolved.
    if let Some(why) = run.platform.cannot_run(&info.device) {
        let skip = SkipReason::Unsupported.because(why);
        part.admission.cases.extend(cases.into_iter().map(|case| Case { skip: Some(skip.clone()), ..case }));
        return part;
    }
    let specs = testset.resolve(&info.variant, &points);
    for (mut case, spec) in cases.into_iter().zip(specs) {
        let check = spec.and_then(|spec| {
            admit_case(run, info, &mut part, &mut case, &spec)?;
            case.spec = kept.keep(spec);
            Ok(())
        });
        part.admission.add(info, case, check);
    }
    part
}

/// Checks that a case can run, gives it its cost or its skip, and notes in `part` what must be built for it.
fn admit_case(
    run: &RunPlatforms<'_>,
    info: &TestInfo,
    part: &mut Part,
    case: &mut Case,
    spec: &CaseSpec,
) -> Result<()> {
    if let Some(file) = part.test.testset.missing_file() {
        case.skip = Some(SkipReason::Requires.because(format!("requires the file {file}, which does not exist")));
        return Ok(());
    }
    let is_on_purpose = matches!(spec.reference, Reference::None);
    if !spec.checks_something() && !is_on_purpose && part.test.testset.expected_error().is_none() {
        let error = info.testset.at.error("this testset checks nothing");
        return Err(error.hint(
            "it needs an `output` or `inplace` argument without `skip_check`, `[returns]`, or `reference = \"none\"`",
        ));
    }
    // A test whose reference is an oracle has that oracle in all of its cases, so the first case tells.
    if part.admission.cases.is_empty() {
        part.test.oracles = oracles(run, info, spec)?;
    }
    case.skip = skip(run.platform, info, &part.test.oracles, spec);
    if case.skip.is_some() {
        return Ok(());
    }
    for oracle in &part.test.oracles {
        check_memory(spec, &oracle.platform, &oracle.device)?;
    }
    let moved_bytes = check_memory(spec, run.platform, &info.device)?;
    let operations = spec.ops.unwrap_or(0).min(1 << 32);
    case.cost = Case::FIXED_COST + 5 * moved_bytes as u64 + 8 * operations;
    case.shape = Shape::of(spec).filter(|_| case.point.fuzz_input().is_none());
    part.add_needs(info, spec);
    Ok(())
}

/// Gives the testset's own oracle, if it has one, and then those of `--oracle`.
fn oracles(run: &RunPlatforms<'_>, info: &TestInfo, spec: &CaseSpec) -> Result<Vec<Site>> {
    let mut oracles = Vec::new();
    if let Reference::Oracle { platform, device, at } = &spec.reference {
        let device = device.as_ref().unwrap_or(&info.device.name);
        let platform = match platform {
            Some(name) => run.project.platform(name),
            None => Ok(run.platform.clone()),
        };
        let site = platform.and_then(|platform| run.site(platform, device));
        oracles.push(site.map_err(|error| Diagnostic { at: error.at.or(Some(at.clone())), ..error })?);
    }
    for name in run.oracles {
        let site = run.site(run.project.platform(name)?, &info.device.name)?;
        site.add_to(&mut oracles);
    }
    Ok(oracles)
}

/// Says why a case cannot run on the run's own platform, or on one of its oracles.
fn skip(own_platform: &PlatformConfig, info: &TestInfo, oracles: &[Site], spec: &CaseSpec) -> Option<Skip> {
    let least_cores = if info.variant.is_parallel() { 2 } else { 1 };
    let cores = spec.cores().unwrap_or(least_cores);
    let obstacle = |platform: &PlatformConfig, device: &Device| {
        // A testset that names the host as its oracle has code for the host, whatever its device is.
        let is_native = |platform: &PlatformConfig| platform.cross_arch(device).is_none();
        let is_named_host =
            is_native(platform) && !is_native(own_platform) && matches!(spec.reference, Reference::Oracle { .. });
        let vlen = spec.vlen.filter(|_| std::ptr::eq(device, &*info.device));
        let why = platform.cannot_run(device).or_else(|| platform.cannot_set_vlen(device, vlen?));
        if let Some(why) = why.filter(|_| !is_named_host) {
            return Some(SkipReason::Unsupported.because(why));
        }
        if let Some(&feature) = info.testset.requires.iter().find(|&&feature| !platform.has(device, feature)) {
            return Some(lacks(feature, platform, device));
        }
        if cores > device.cores.into() {
            let message = format!("needs {cores} cores, and {} has {}", device.name, device.cores);
            return Some(SkipReason::Cores.because(message));
        }
        None
    };
    let obstacle_at_oracle = |oracle: &Site| {
        if oracle.platform.name == own_platform.name && oracle.device.name == info.device.name {
            let message = format!("{} is where the case itself runs", oracle.name_as_oracle());
            return Some(SkipReason::OwnOracle.because(message));
        }
        obstacle(&oracle.platform, &oracle.device)
    };
    obstacle(own_platform, &info.device).or_else(|| oracles.iter().find_map(obstacle_at_oracle))
}

/// Checks that a case's buffers fit the memory. Gives the number of bytes that the case moves.
pub fn check_memory(spec: &CaseSpec, platform: &PlatformConfig, device: &Device) -> Result<usize> {
    let layout = Layout::of(spec, device.l1_bytes > 0);
    let Some((_, largest, _)) = spec.arrays().max_by_key(|(_, _, array)| array.bytes() + array.offset) else {
        return Ok(0);
    };
    let too_large = |needed: usize, memory: &str, size: u32| {
        let device = &device.name;
        largest
            .at
            .error(format!("the buffers and their guards need {needed} bytes of {memory}, and {device} has {size}"))
    };
    if layout.l1_bytes > device.l1_bytes as usize {
        return Err(too_large(layout.l1_bytes, "L1", device.l1_bytes).hint("set `use_l1 = false` on the largest"));
    }
    if layout.main_bytes > platform.ram.bytes as usize {
        return Err(too_large(layout.main_bytes, &format!("memory on {}", platform.name), platform.ram.bytes));
    }
    let moved = (layout.main_bytes + layout.l1_bytes) * spec.calls as usize;
    if moved > MAX_CASE_BYTES {
        let limit = MAX_CASE_BYTES >> 20;
        let message =
            format!("the buffers of all calls come to {moved} bytes, beyond the limit of {limit} MiB for a case");
        return Err(largest.at.error(message));
    }
    Ok(moved)
}
