//! All that a search may try for one test: the values of its variables, and the cases that those resolve into.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::search::SearchSettings;
use crate::config::CornerRules;
use crate::corners::Input;
use crate::input::testset::{Axis, FuzzLimits, VariableLimit};
use crate::plan::Variable;
use crate::plan::{KernelTest, TestInfo, check_memory};
use crate::spec::{CaseSpec, Layout, Param, Point, Signature};

/// The shapes of so many points are remembered, as long as no array has more than so many elements.
const MOST_REMEMBERED: usize = 256;
const MOST_REMEMBERED_ELEMENTS: usize = 2048;

/// A point, resolved.
pub struct Shape {
    pub point: Point,
    pub spec: Arc<CaseSpec>,
    pub inputs: Arc<[Input]>,
    /// The length of the longest array.
    pub elements: usize,
    /// The bytes of all buffers.
    pub bytes: usize,
    /// A number that a kernel's time is roughly proportional to.
    pub work: u64,
}

/// Why a point has no shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// The testset's `where` is false.
    RuledOut,
    /// The point does not resolve, is too large, or needs C that is not compiled.
    Unfit,
}

pub struct Space<'t> {
    pub info: &'t TestInfo,
    pub test: &'t KernelTest,
    pub rules: CornerRules,
    pub variables: Vec<Variable>,
    /// The costliest case that the testset lists.
    pub largest_listed: Arc<Shape>,
    /// Whether any listed case gives an array an offset.
    pub lists_offsets: bool,
    /// A size whose pattern is only guessed from its sweep.
    pub patterned_size: Option<Arc<str>>,
    pub settings: SearchSettings<'t>,
    signatures: HashSet<&'t Signature>,
    /// Whether some point has been refused because its `setup` or `code` is another text.
    needs_other_code: AtomicBool,
    shapes: Mutex<HashMap<String, Result<Arc<Shape>, Refusal>>>,
}

fn lengths(spec: &CaseSpec) -> Vec<usize> {
    spec.arrays().map(|(_, _, array)| array.len).collect()
}

/// `point` with another value for the variable at `position`.
pub fn with_value(point: &Point, position: usize, value: Param) -> Point {
    let mut point = point.clone();
    point.0[position].1 = value;
    point
}

/// Some points that differ from `point` in one variable. There are more where a condition may rule many of them out.
fn neighbours(point: &Point, position: usize, axis: &Axis, has_condition: bool) -> Vec<Point> {
    let count = axis.values.count();
    let parts = if has_condition { 32 } else { 2 };
    let mut values = Vec::from_iter((0..=parts).map(|part| axis.values.get((count - 1) * part / parts)));
    if let Param::Integer(own) = point.0[position].1
        && (count == 1 || has_condition)
    {
        values.extend([own.saturating_mul(2), own.saturating_add(1)].map(Param::Integer));
    }
    values.dedup();
    values.retain(|value| *value != point.0[position].1);
    values.into_iter().map(|value| with_value(point, position, value)).collect()
}

impl<'t> Space<'t> {
    /// `largest` and `smallest` are the points of the costliest and the cheapest listed case, and `spec` is the
    /// former's.
    pub fn new(
        info: &'t TestInfo,
        test: &'t KernelTest,
        settings: SearchSettings<'t>,
        rules: CornerRules,
        [largest, smallest]: [&Point; 2],
        spec: CaseSpec,
    ) -> Self {
        let has_offset = |spec: &CaseSpec| spec.arrays().any(|(_, _, array)| array.offset != 0);
        let resolve = |points: &[Point]| -> Vec<CaseSpec> {
            test.testset.resolve(&info.variant, &Vec::from_iter(points)).into_iter().flatten().collect()
        };
        let has_condition = test.testset.condition_at().is_some();
        let differ_in_length =
            resolve(std::slice::from_ref(smallest)).iter().any(|other| lengths(other) != lengths(&spec));
        let mut lists_offsets = false;
        let mut variables = Vec::new();
        let mut patterned_size = None;
        // A testset in Python does not say which variables a length uses, so each variable is tried.
        for (position, axis) in test.axes.iter().enumerate() {
            let mut can_change_alone = false;
            let mut changes_lengths = |base: &Point| {
                let specs = resolve(&[vec![base.clone()], neighbours(base, position, axis, has_condition)].concat());
                lists_offsets |= specs.iter().any(has_offset);
                can_change_alone |= specs.len() > 1;
                specs.array_windows().any(|[one, next]| lengths(one) != lengths(next))
            };
            let mut is_size = changes_lengths(largest) || changes_lengths(smallest);
            // A condition such as `m == n` lets sizes change only together.
            is_size |= !can_change_alone && differ_in_length && largest.0[position] != smallest.0[position];
            let mut limit = test.testset.fuzz_limits().of_variable(&axis.name);
            limit.is_listed |= info.is_vlen(axis);
            if settings.leaves_patterns && limit.step.is_none() {
                limit.step = Some(1);
                limit.from = limit.from.or(is_size.then_some(0));
            }
            let variable = Variable::new(axis.clone(), is_size, limit);
            if is_size && variable.has_pattern() && limit == VariableLimit::default() {
                patterned_size = Some(axis.name.clone());
            }
            variables.push(variable);
        }
        let of_reference = test.c_reference.iter().flat_map(|reference| &reference.signatures);
        Self {
            lists_offsets: lists_offsets || has_offset(&spec),
            largest_listed: Arc::new(Shape::new(largest, spec, &variables)),
            signatures: test.signatures.iter().chain(of_reference).collect(),
            needs_other_code: AtomicBool::new(false),
            shapes: Mutex::default(),
            info,
            test,
            rules,
            variables,
            patterned_size,
            settings,
        }
    }

    pub fn limits(&self) -> &FuzzLimits {
        self.test.testset.fuzz_limits()
    }

    pub fn needs_other_code(&self) -> bool {
        self.needs_other_code.load(Ordering::Relaxed)
    }

    /// Whether a search may give an input this value.
    pub fn accepts(&self, input: &Input, bits: u64) -> bool {
        if input.is_listed(bits) {
            return self.rules.allows_tiny_floats() || !input.is_tiny(bits) || input.ends().contains(&bits);
        }
        input.is_open && self.limits().special_floats
    }

    pub fn shape(&self, point: &Point) -> Result<Arc<Shape>, Refusal> {
        let key = point.to_string();
        let shapes = || self.shapes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = shapes().get(&key) {
            return known.clone();
        }
        let shape = self.resolve(point).map(Arc::new);
        if shape.as_ref().map_or(true, |shape| shape.elements <= MOST_REMEMBERED_ELEMENTS) {
            let mut shapes = shapes();
            if shapes.len() == self.settings.share_of(MOST_REMEMBERED) {
                shapes.clear();
            }
            shapes.insert(key, shape.clone());
        }
        shape
    }

    /// Whether the testset's condition excludes the point.
    pub fn rules_out(&self, point: &Point) -> bool {
        self.test.testset.rules_out(&self.info.variant, point)
    }

    fn resolve(&self, point: &Point) -> Result<Shape, Refusal> {
        let variant = &self.info.variant;
        if self.rules_out(point) {
            return Err(Refusal::RuledOut);
        }
        let spec = self.test.testset.resolve(variant, &[point]).pop().and_then(Result::ok).ok_or(Refusal::Unfit)?;
        let mut needed =
            [Some(Signature::of_kernel(&spec, &variant.function)), Signature::of_reference(&spec)].into_iter();
        if needed.any(|signature| signature.is_some_and(|signature| !self.signatures.contains(&signature))) {
            self.needs_other_code.store(true, Ordering::Relaxed);
            return Err(Refusal::Unfit);
        }
        let shape = Shape::new(point, spec, &self.variables);
        if self.fits(&shape) { Ok(shape) } else { Err(Refusal::Unfit) }
    }

    fn fits(&self, shape: &Shape) -> bool {
        let listed = &self.largest_listed;
        let oracles = self.test.oracles.iter().map(|oracle| (&*oracle.platform, &*oracle.device));
        let mut sites = oracles.chain([(self.settings.platform, &*self.info.device)]);
        let fits_all_sites = sites.all(|(platform, device)| {
            let has_cores = shape.spec.cores().is_none_or(|cores| cores <= device.cores.into());
            let has_room = shape.bytes <= listed.bytes || platform.has_ram_to_spare_for(shape.bytes);
            has_cores && has_room && check_memory(&shape.spec, platform, device).is_ok()
        });
        fits_all_sites && shape.elements <= self.limits().max_elements.max(listed.elements)
    }

    /// Whether the shape's buffers still fit L1 when each starts a little later.
    pub fn has_room_for_offsets(&self, shape: &Shape) -> bool {
        let layout = Layout::of(&shape.spec, self.info.device.l1_bytes > 0);
        layout.l1_bytes == 0 || layout.l1_bytes + 16 * layout.blocks.len() <= self.info.device.l1_bytes as usize
    }
}

impl Shape {
    fn new(point: &Point, spec: CaseSpec, variables: &[Variable]) -> Self {
        let calls = spec.calls as usize;
        let lengths = lengths(&spec);
        // Without `ops`, the work may be as much as that of nested loops over all the sizes.
        let mut product = 1_u64;
        for (variable, (_, value)) in variables.iter().zip(&point.0) {
            if let (true, Param::Integer(size)) = (variable.is_size, value) {
                product = product.saturating_mul(size.unsigned_abs().clamp(1, u32::MAX.into()) as u64);
            }
        }
        let work = spec.ops.unwrap_or(product).max(lengths.iter().sum::<usize>() as u64).clamp(1, 1 << 40);
        Self {
            point: point.clone(),
            inputs: Input::all(&spec).into(),
            elements: lengths.into_iter().max().unwrap_or(0),
            bytes: spec.arrays().map(|(_, _, array)| array.bytes()).sum::<usize>() * calls,
            work: work * calls as u64,
            spec: Arc::new(spec),
        }
    }
}
