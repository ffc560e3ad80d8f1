//! Finds the sizes at which a loop over vectors changes its course: those around the multiples of a register.
//!
//! A sweep seldom lists these for every vector length. They keep to the same rules as the sizes of `fuzz`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{KernelTest, TestInfo, Variable, check_memory};
use crate::config::PlatformConfig;
use crate::spec::{CaseSpec, Param, Point, Signature};

/// The multiples, in halves of a register: each LMUL, three registers, and two rounds of the largest LMUL.
const HALF_REGISTERS: [u32; 7] = [1, 2, 4, 6, 8, 16, 32];
/// A size is left out if it gives a case more operations than this.
const MOST_WORK: u64 = 200_000;

/// A case that differs from a planned one in one size.
pub struct VectorSize {
    pub variable: Arc<str>,
    pub size: i128,
    pub point: Point,
    pub spec: CaseSpec,
}

/// The sizes around the multiples of a register, for each width of the case's elements, in rising order.
fn sizes_around_multiples(spec: &CaseSpec, vlen: u32) -> BTreeSet<i128> {
    let mut sizes = BTreeSet::new();
    for (_, _, array) in spec.arrays() {
        for halves in HALF_REGISTERS {
            let elements = i128::from(halves * vlen / (2 * array.ty.element.bits()));
            sizes.extend([elements - 1, elements, elements + 1]);
        }
    }
    sizes.retain(|size| *size > 0);
    sizes
}

fn lengths(spec: &CaseSpec) -> Vec<usize> {
    spec.arrays().map(|(_, _, array)| array.len).collect()
}

fn longest_length(spec: &CaseSpec) -> usize {
    lengths(spec).into_iter().max().unwrap_or(0)
}

/// Varies each size of the case at `point`, whose spec is `planned`. A device without vectors has no such sizes.
pub fn vector_sizes(
    platform: &PlatformConfig,
    info: &TestInfo,
    test: &KernelTest,
    point: &Point,
    planned: &CaseSpec,
) -> Vec<VectorSize> {
    let Some(vlen) = planned.vlen.or(info.device.isa.least_vlen()) else { return Vec::new() };
    let sizes = sizes_around_multiples(planned, vlen);
    let mut found = Vec::new();
    for (position, axis) in test.axes.iter().enumerate().filter(|(_, axis)| !info.is_vlen(axis)) {
        let variable = Variable::new(axis.clone(), true, test.testset.fuzz_limits().of_variable(&axis.name));
        for &size in &sizes {
            let value = Param::Integer(size);
            if axis.values.contains(&value) || !variable.allows(&value) {
                continue;
            }
            let mut point = point.clone();
            point.0[position].1 = value;
            let Some(Ok(spec)) = test.testset.resolve(&info.variant, &[&point]).pop() else { continue };
            // A variable on which no length depends is no size.
            let is_size = lengths(&spec) != lengths(planned);
            if is_size && estimated_work(&spec, size) <= MOST_WORK && can_run(platform, info, test, &spec) {
                found.push(VectorSize { variable: axis.name.clone(), size, point, spec });
            }
        }
    }
    found
}

/// The operations of a case in which the varied size is `size`. The testset's `ops` may be a guess that is far too
/// low, and a run that is merely slow would look like a hang.
fn estimated_work(spec: &CaseSpec, size: i128) -> u64 {
    let size = size as u64;
    let longest = longest_length(spec) as u64;
    // An array that holds the square of a size is a matrix. To invert or to factor a matrix takes the cube.
    let is_square = longest >= size * size;
    let by_arrays = if is_square { longest * size } else { longest };
    by_arrays.max(spec.ops.unwrap_or(0))
}

/// Whether the test's programs can run a case that was not planned.
fn can_run(platform: &PlatformConfig, info: &TestInfo, test: &KernelTest, spec: &CaseSpec) -> bool {
    let is_small = longest_length(spec) <= test.testset.fuzz_limits().max_elements;
    let has_stub = test.signatures.contains(&Signature::of_kernel(spec, &info.variant.function));
    let of_reference = test.c_reference.as_ref().map_or(&[][..], |reference| &reference.signatures);
    let has_reference = Signature::of_reference(spec).is_none_or(|signature| of_reference.contains(&signature));
    let oracles = test.oracles.iter().map(|oracle| (&*oracle.platform, &*oracle.device));
    let fits = oracles.chain([(platform, &*info.device)]).all(|(platform, device)| {
        let has_cores = spec.cores().is_none_or(|cores| cores <= device.cores.into());
        let bytes = check_memory(spec, platform, device);
        has_cores && bytes.is_ok_and(|bytes| platform.has_ram_to_spare_for(bytes))
    });
    is_small && has_stub && has_reference && fits
}
