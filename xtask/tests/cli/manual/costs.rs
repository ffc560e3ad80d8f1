//! The pages about RTL cores, sizes, budgets and races.

use super::page::Page;
use crate::rtl::rtl_of;
use crate::support::Project;

const SETTINGS: &str = "crosscheck.toml";

#[test]
fn rtl_cores() {
    let mut page = Page::open("docs/rtl-cores.md", Project::new());
    page.save(&["sum/sum.c", "sum/testset.toml"]);
    page.console_with_counts("cycles", &[0, 0]);
    page.console_of_machine_code("stalls", &[0]);
    page.console("waves", &[0]);
    page.save_as("wait-states", SETTINGS);
    let slower = page.project.run("test --platform verilator --out slow");
    slower.check(0, &[]);
    page.project.run("bench compare target/crosscheck/verilator slow --fail-above 30").check(3, &["4 of 4 rows rose"]);
    page.save_as("fpu", SETTINGS);
    page.project.run("test --platform verilator").check(0, &["4 passed"]);
    page.save_as("checkout", SETTINGS);
    std::os::unix::fs::symlink(rtl_of("ibex"), page.project.path("ibex")).unwrap();
    page.project.run("doctor --platform verilator").check(0, &["/ibex ibex, for ibex"]);
}

#[test]
fn own_core() {
    let mut page = Page::open("docs/own-core.md", Project::samples());
    page.project.copy_in(&rtl_of("ibex"), "ibex");
    page.save(&["fast.sv"]);
    let settings = page.project.read(SETTINGS) + &page.take("platform");
    page.project.write(SETTINGS, settings);
    page.console_with_counts("faster", &[0, 0, 0]);
    page.project.run("test testsets/isa -d ibex --platform fast").check(0, &[]);
    page.patch("bug", "ibex/rtl/ibex_alu.sv");
    page.console("named", &[1]);
}

#[test]
fn sizes_and_budgets() {
    let mut page = Page::open("docs/sizes-and-budgets.md", Project::new());
    page.save(&["gain/gain.c", "gain/testset.toml"]);
    page.console_with_counts("footprint", &[0, 0]);
    page.patch("larger", "gain/gain.c");
    page.console_with_counts("grown", &[0, 3]);
    let budget = page.take("budget");
    page.project.write("gain/testset.toml", budget + &page.project.read("gain/testset.toml"));
    page.console_with_counts("over", &[1]);
}

#[test]
fn races() {
    let mut page = Page::open("docs/races.md", Project::new());
    page.save(&["sum/sum.c", "sum/testset.toml"]);
    page.console_of_machine_code("versions", &[0, 0]);
    page.save_as("devices", SETTINGS);
    page.console_of_machine_code("flags", &[0, 0]);
}
