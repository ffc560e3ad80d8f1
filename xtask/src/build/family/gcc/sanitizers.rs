//! Spells the flags with which GCC instruments code for each sanitizer.

use crate::build::instrument::Locals;
use crate::build::missing_returns::ASKS_FOR_CHECKS;
use crate::build::{Instrument, Toolchain};

/// GCC's names for the checks of the sanitizer `operation`.
const OPERATION_CHECKS: &[&str] = &[
    "signed-integer-overflow",
    "shift",
    "shift-base",
    "shift-exponent",
    "integer-divide-by-zero",
    "null",
    "alignment",
];

const ACCESS_FLAGS: &[&str] = &[
    "--param=asan-instrumentation-with-call-threshold=0",
    "--param=asan-stack=1",
    "--param=asan-globals=1",
    "--param=asan-instrument-allocas=1",
    // A section with another name may be a table that the linker joins, and padding would break that table.
    "-fsanitize-sections=.data*,.sdata*,.bss*,.sbss*,.rodata*,.srodata*,.l1*,.l2*",
];

const RACE_FLAGS: &[&str] = &["-fsanitize=thread", "-Wno-tsan"];

/// These flags keep each call a call of its own. A call that is a jump, or is shared, has no line of its own.
const MEMORY_FLAGS: &[&str] = &[
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-memset",
    "-fno-builtin-malloc",
    "-fno-builtin-free",
    "-U_FORTIFY_SOURCE",
    "-fno-optimize-sibling-calls",
    "-fno-crossjumping",
    "-fno-tree-tail-merge",
    "-fno-ipa-icf",
];

pub const OPERATION_FLAGS: &[&str] = &[
    "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,null,alignment",
    "-fno-wrapv",
    "-Wreturn-type",
    ASKS_FOR_CHECKS,
];

pub fn flags(toolchain: &Toolchain, instrument: Instrument, shadow_offset: u32) -> Vec<String> {
    let shadow_flag = format!("-fasan-shadow-offset={shadow_offset:#x}");
    let mut flags: Vec<&str> = Vec::new();
    if instrument.access {
        flags.extend(["-fsanitize=kernel-address", &shadow_flag]);
        flags.extend(ACCESS_FLAGS);
    }
    if instrument.race {
        flags.extend(RACE_FLAGS);
    }
    if instrument.checks_memory() {
        flags.extend(MEMORY_FLAGS);
    }
    if instrument.operation {
        flags.extend(OPERATION_FLAGS);
    }
    if instrument.comparisons {
        flags.push("-fsanitize-coverage=trace-cmp");
    }
    if instrument.locals.is_some() {
        // Two builds are compared, so they must round alike.
        flags.push("-ffp-contract=off");
    }
    flags.extend(recent_flags(instrument).into_iter().filter(|flag| toolchain.accepts(flag)));
    flags.into_iter().map(str::to_owned).collect()
}

/// The flags that came with GCC 11 and 12. The sanitizers also work without them.
fn recent_flags(instrument: Instrument) -> Vec<&'static str> {
    let mut flags = Vec::new();
    if instrument.race {
        flags.push("--param=tsan-instrument-func-entry-exit=0");
    }
    match instrument.locals {
        Some(Locals::Pattern) => flags.push("-ftrivial-auto-var-init=pattern"),
        Some(Locals::Zero) => flags.push("-ftrivial-auto-var-init=zero"),
        None => {}
    }
    flags
}

pub fn turns_off_operation_checks(flag: &str) -> bool {
    let Some(checks) = flag.strip_prefix("-fno-sanitize=") else { return false };
    checks.split(',').all(|check| OPERATION_CHECKS.contains(&check))
}
