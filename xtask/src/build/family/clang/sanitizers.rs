//! Spells the flags with which clang instruments code for each sanitizer.

use crate::build::Instrument;
use crate::build::family::gcc::sanitizers::OPERATION_FLAGS;
use crate::build::instrument::Locals;

/// Each of these options of LLVM follows a `-mllvm`.
const ACCESS_OPTIONS: &[&str] = &[
    "-asan-instrumentation-with-call-threshold=0",
    "-asan-stack=1",
    "-asan-globals=1",
    "-asan-instrument-dynamic-allocas=1",
    // The kernel mode gives no guard to a global in a named section.
    "-asan-kernel=0",
    // These keep the rest as the kernel mode has it: plain stack frames, and one table of globals for each file.
    "-asan-use-after-return=never",
    "-asan-stack-dynamic-alloca=0",
    "-asan-globals-live-support=0",
    "-asan-guard-against-version-mismatch=0",
];
const RACE_OPTIONS: &[&str] = &["-tsan-instrument-func-entry-exit=0"];
/// A call that is shared has no line of its own.
const MEMORY_OPTIONS: &[&str] = &["-enable-tail-merge=0", "-simplifycfg-sink-common=0", "-simplifycfg-hoist-common=0"];

const ACCESS_FLAGS: &[&str] = &["-fsanitize=kernel-address", "-fno-sanitize-address-use-after-scope"];

/// The driver offers this sanitizer for no bare-metal RV32. The sanitizer does not see the accesses of vectors.
const RACE_FLAGS: &[&str] = &["-Xclang", "-fsanitize=thread", "-fno-vectorize", "-fno-slp-vectorize"];

const MEMORY_FLAGS: &[&str] = &[
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-memset",
    "-fno-builtin-malloc",
    "-fno-builtin-calloc",
    "-fno-builtin-free",
    "-U_FORTIFY_SOURCE",
    "-fno-optimize-sibling-calls",
];

pub fn flags(instrument: Instrument, shadow_offset: u32) -> Vec<String> {
    let shadow_option = format!("-asan-mapping-offset={shadow_offset:#x}");
    let mut flags: Vec<&str> = Vec::new();
    let mut options: Vec<&str> = Vec::new();
    if instrument.access {
        flags.extend(ACCESS_FLAGS);
        options.extend(ACCESS_OPTIONS);
        options.push(&shadow_option);
    }
    if instrument.race {
        flags.extend(RACE_FLAGS);
        options.extend(RACE_OPTIONS);
    }
    if instrument.checks_memory() {
        flags.extend(MEMORY_FLAGS);
        options.extend(MEMORY_OPTIONS);
    }
    if instrument.operation {
        flags.extend(OPERATION_FLAGS);
    }
    if instrument.comparisons {
        flags.push("-fsanitize-coverage=func,trace-pc,trace-cmp");
    }
    match instrument.locals {
        // Two builds are compared, so they must round alike.
        Some(Locals::Pattern) => flags.extend(["-ftrivial-auto-var-init=pattern", "-ffp-contract=off"]),
        Some(Locals::Zero) => flags.extend(["-ftrivial-auto-var-init=zero", "-ffp-contract=off"]),
        None => {}
    }
    flags.extend(options.into_iter().flat_map(|option| ["-mllvm", option]));
    flags.into_iter().map(str::to_owned).collect()
}
