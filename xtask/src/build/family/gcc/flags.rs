//! Spells GCC's flags for compiling, preprocessing and linking.

use std::ffi::OsString;
use std::path::Path;

use crate::build::family::{Conventions, LinkOutput};
use crate::build::source_copy::SourceCopy;

pub static CONVENTIONS: Conventions = Conventions {
    base_flags: &["-O2", "-g", "-ffunction-sections", "-fdata-sections"],
    host_flags: &["-funsigned-char", "-fwrapv", "-ffp-contract=off", "-fno-fast-math", "-fno-pie"],
    chip_flag_prefix: "-m",
    no_lto_flag: "-fno-lto",
    harness_flags: &["-O2", "-std=gnu11", "-fno-strict-aliasing", "-fno-tree-loop-distribute-patterns"],
    harness_parts: &[],
    plugin_flags: &["-std=gnu11", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing"],
    quick_compile_flags: &["-w", "-g0", "-pipe"],
    quick_link_flags: &["-Wl,--strip-debug", "-fno-use-linker-plugin"],
    strip_flags: &["-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-S", "-Wl,--strip-debug"],
    gcov_flags: &["--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage"],
    // The older specification counts CSR instructions and fence.i as part of the base. An assembler that lacks the
    // option knows no other specification.
    instruction_test_flags: &["-Wa,-misa-spec=2.2"],
    linker_log_flag: "-Wl,--verbose",
    forced_include_options: &["-include", "-imacros"],
    precompiled_extension: "gch",
    compilation_question: &["-v", "-w", "-c", "-xassembler-with-cpp", "/dev/null"],
    link_question: &["-v", "-print-prog-name=ld"],
    host_helpers: &["as", "ld"],
    installation_variables: &[
        "GCC_EXEC_PREFIX",
        "COMPILER_PATH",
        "SOURCE_DATE_EPOCH",
        "GNUTARGET",
        "LDEMULATION",
        "LD_RUN_PATH",
    ],
    search_path_variables: &["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"],
};

pub fn for_copy(copy: &SourceCopy) -> Vec<OsString> {
    // A line marker renames the lines, but not the unit itself in the debug information.
    let mut prefix_map = OsString::from("-fdebug-prefix-map=");
    prefix_map.push(&copy.folder);
    prefix_map.push("=");
    prefix_map.push(&copy.original_folder);
    let mut flags = vec![prefix_map];
    if copy.must_search_original_folder {
        flags.push("-iquote".into());
        flags.push(copy.original_folder.clone().into());
    }
    flags
}

pub fn to_preprocess(last_folder: &Path) -> Vec<OsString> {
    vec!["-idirafter".into(), last_folder.into(), "-w".into(), "-E".into()]
}

pub fn to_wrap(symbol: &str) -> String {
    format!("-Wl,--wrap={symbol}")
}

pub fn to_link(output: LinkOutput<'_>) -> Vec<String> {
    match output {
        LinkOutput::Executable => ["-Wl,--gc-sections", "-lm", "-no-pie", "-Wl,-z,now"].map(String::from).into(),
        LinkOutput::Relocatable { script } => with_script(&["-r", "-nostdlib", "-Wl,-d,--no-gc-sections"], script),
        LinkOutput::Image { script, symbols } => {
            let mut flags: Vec<String> = symbols.iter().map(|&(name, value)| to_define(name, value)).collect();
            flags.extend(with_script(&["-Wl,--gc-sections,--nmagic", "-lm", "-nostartfiles"], script));
            flags
        }
        LinkOutput::StateRoutine { script, ram_start } => {
            with_script(&["-nostdlib", "-Wl,--nmagic", &to_define("xc_ram_start", ram_start)], script)
        }
        LinkOutput::Catalogue { script } => {
            let lenient = "-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition,--noinhibit-exec";
            with_script(&["-nostdlib", "-Wl,--no-gc-sections,--nmagic,-e0", lenient], script)
        }
        LinkOutput::Plugin => vec!["-shared".to_owned()],
        LinkOutput::Pieces { script } => {
            with_script(&["-nostdlib", "-Wl,--no-check-sections,--no-gc-sections,--nmagic,-e0"], script)
        }
    }
}

fn to_define(symbol: &str, value: u32) -> String {
    format!("-Wl,--defsym={symbol}={value:#x}")
}

fn with_script(flags: &[&str], script: &Path) -> Vec<String> {
    let script = script.to_string_lossy();
    flags.iter().copied().chain(["-T", &script]).map(str::to_owned).collect()
}
