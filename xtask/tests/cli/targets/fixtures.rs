//! On each kind of target, the samples pass and the kernels that are wrong on purpose fail for their own reasons.

use super::{RV32_CLANG, RV64_CLANG, RV64_GCC, RVV32, RVV64, retarget};
use crate::support::Project;
use crate::{checks, observed, sanitizers, stepped, structs};

fn wrong_kernels_fail(keys: &str) {
    let fixture = |name: &str| retarget(Project::fixture(name), keys);
    checks::faults_cost_one_case_each(&fixture("faults"), "--timeout 4");
    checks::no_tolerance_hides_a_fault(&fixture("floats"), "");
    checks::every_kind_of_argument(&fixture("arguments"), "");
    sanitizers::each_sanitizer_catches_its_kernels(&fixture("sanitizers"), "qemu");
    observed::accesses::the_observer_sees_each_access(&fixture("observed"));
    stepped::wrong_interleavings_fail(&fixture("interleave"), keys == RV64_GCC);
    structs::wrong_kernels_fail(&retarget(structs::library(), keys));
}

/// The samples name riscy for every version without vectors or 16-bit floats. On a vector device, clang vectorises them.
fn samples_pass(keys: &str) {
    let project = retarget(Project::samples(), keys);
    let run = project.test("testsets/dsp testsets/libc testsets/interleave testsets/isa/c.testset.toml -d ^riscy$");
    assert!(run.check(0, &[]).report()["counts"]["passed"].as_u64() > Some(1500));
}

macro_rules! on_each {
    ($($name:ident: $keys:expr),*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn the_wrong_kernels_fail() {
                wrong_kernels_fail($keys);
            }

            #[test]
            fn the_samples_pass() {
                samples_pass($keys);
            }
        }
    )*};
}

on_each!(rv32_clang: RV32_CLANG, rv64_gcc: RV64_GCC, rv64_clang: RV64_CLANG, rvv32: RVV32, rvv64: RVV64);
