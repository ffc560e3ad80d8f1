//! Spells those of clang's flags that differ from GCC's.

use std::ffi::OsString;

use crate::build::family::{Conventions, Depfiles, gcc};
use crate::config::Device;

pub static CONVENTIONS: Conventions = Conventions {
    // GNU ld 2.40 crashes on clang's DWARF 5. Links get the flags of compilations, and need no warning for each.
    base_flags: &[
        "-O2",
        "-g",
        "-fdebug-default-version=4",
        "-ffunction-sections",
        "-fdata-sections",
        "-Qunused-arguments",
    ],
    // The harness must leave the vector registers to the poison.
    harness_flags: &[
        "-O2",
        "-std=gnu11",
        "-fno-strict-aliasing",
        "-fno-builtin",
        "-fno-vectorize",
        "-fno-slp-vectorize",
        "-mno-implicit-float",
    ],
    harness_parts: &["standalone/half_floats.c"],
    quick_link_flags: &["-Wl,--strip-debug"],
    gcov_flags: &["--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage", "-fprofile-instr-generate"],
    instruction_test_flags: &[],
    precompiled_extension: "pch",
    installation_variables: &["CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "SOURCE_DATE_EPOCH", "GNUTARGET", "LDEMULATION"],
    ..gcc::flags::CONVENTIONS
};

/// Passed straight to the front end, these flags win over a `-MMD` or `-MF` among the user's flags.
pub fn for_depfiles(depfiles: &Depfiles) -> Vec<OsString> {
    let mut flags = vec!["-MD".into(), "-MF".into(), depfiles.preprocessor.clone().into()];
    flags.extend(["-Xclang", "-sys-header-deps"].map(OsString::from));
    flags
}

/// The flags that make the host round 16-bit floats as often as `device` does.
pub fn for_host_like(device: &Device) -> Vec<String> {
    if !device.isa.computes_in_half_floats() {
        return Vec::new();
    }
    vec!["-Xclang".to_owned(), "-ffloat16-excess-precision=none".to_owned()]
}
