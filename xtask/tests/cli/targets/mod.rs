//! RV64, clang, vectors and 16-bit floats.

mod clang;
mod fixtures;
mod half_floats;
mod rv64;
mod vector;

use std::process::Command;

use crate::support::{Outcome, Project};

const RV32_CLANG: &str = "compiler = 'clang-19'";
const RV64_GCC: &str = "march = 'rv64imafdc'";
const RV64_CLANG: &str = "march = 'rv64imafdc'\ncompiler = 'clang-19'";
const RVV32: &str = "march = 'rv32imafc_zfh_zve32f_zvfh'\nvlen = 64";
const RVV64: &str = "march = 'rv64imafdcv_zfh_zvfh'\nvlen = 256";

/// Gives the project's device `riscy` these keys.
fn retarget(project: Project, keys: &str) -> Project {
    let settings = project
        .read("crosscheck.toml")
        .replace("devices = [\"riscy\", \"ibex\"]", "[devices]\ndefault = ['riscy', 'ibex']");
    project.write("crosscheck.toml", format!("{settings}\n[devices.riscy]\n{keys}\n"));
    project
}

/// Runs the script that `debug` has written.
fn reproduce(project: &Project) -> Outcome {
    Outcome::of(Command::new(project.path("target/crosscheck/qemu/debug/run.sh")).current_dir("/"))
}
