//! The platform `verilator`, with the real Verilator and the real RTL of both cores.

mod cycles;
mod faults;
mod models;

use std::path::PathBuf;

use crate::support::Project;

/// The first test to run fetches the RTL into the cache that all tests share.
pub const ON_RTL: &str = "--platform verilator --install-tools";

/// The folder with the RTL of the built-in model of this name.
pub fn rtl_of(model: &str) -> PathBuf {
    let said = Project::new().run(&format!("doctor {ON_RTL}")).check(0, &[]).stdout.clone();
    let line = said.lines().find_map(|line| line.split_once(&format!("  {model}, for "))).unwrap().0;
    line.split_once("RTL").unwrap().1.trim().into()
}

/// A project whose `int k(int n)` is written in assembly, and gives `n` back. Its cases are 1 and 11, on both cores.
fn assembly(body: &str) -> Project {
    let project = Project::new();
    project.write("k.S", format!(".option norvc\n.text\n.globl k\nk:\n{}\n", body.replace("; ", "\n")));
    let testset = "function = 'k'\nsources = ['k.S']\ndevices = ['riscy', 'ibex']\nsweep = { n = [1, 11] }
reference = { c = 'same', sources = ['same.c'] }\ncorners = false
args = [{ name = 'n', kind = 'scalar', type = 'int', value = 'n' }]\nreturns = { type = 'int' }";
    project.write("testset.toml", testset);
    project.write("same.c", "int same(int n) { return n; }");
    project
}
