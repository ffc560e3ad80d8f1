//! Where a model's RTL comes from, and which devices a model runs.

use super::{ON_RTL, assembly};
use crate::support::Project;

#[test]
fn missing_rtl_is_an_error_that_says_how_to_get_it() {
    let mut project = assembly("ret");
    project.env[0].1 = project.path("cache").display().to_string();
    let hint =
        "pass --install-tools to fetch pythondata-cpu-ibex 0.0.post2937 from PyPI, or name a checkout with `rtl`";
    project.run("test --platform verilator -d ibex").check(2, &["the RTL of the model ibex was not found", hint]);
    project.run("check --platform verilator -d ibex").check(0, &[]);

    project.write("crosscheck.toml", "[platforms.verilator.models.ibex]\nrtl = 'ibex'");
    project.run("test --platform verilator -d ibex").check(2, &["ibex is no folder", "crosscheck.toml:2"]);
    project.write("ibex/README", "");
    project.run("test --platform verilator -d ibex").check(2, &["rtl/ibex_pkg.sv, which is no file"]);
    project.write("ibex/rtl/ibex_pkg.sv", "package ibex_pkg;\nnonsense here too\nendpackage");
    project
        .run("test --platform verilator -d ibex")
        .check(2, &["cannot build the model ibex", "ibex/rtl/ibex_pkg.sv:2", "these `folders` are not in"]);
}

#[test]
fn a_package_with_another_hash_is_refused() {
    let project = assembly("ret");
    let package = format!(
        "{{ name = 'pythondata-cpu-cv32e40p', version = '1.0.1.post1909', sha256 = '{}', folder = '.' }}",
        "0".repeat(64)
    );
    project.write("crosscheck.toml", format!("platforms.verilator.models.cv32e40p.package = {package}"));
    for _ in 0..2 {
        project.run(&format!("test {ON_RTL} -d riscy")).check(2, &["pip cannot fetch", "HASHES"]);
    }
}

#[test]
fn a_device_needs_a_model_with_its_instructions() {
    let project = assembly("ret");
    project.write("crosscheck.toml", "devices.riscy.march = 'rv32imafc'");
    let reason = "cannot run riscy (rv32imafc), since its model cv32e40p is rv32imc";
    project.run(&format!("test {ON_RTL}")).check(0, &["2 passed, 2 skipped", reason]);
    project.write("crosscheck.toml", "platforms.verilator.devices.riscy.model = 'ibx'");
    project.run(&format!("test {ON_RTL}")).check(2, &["verilator has no model `ibx`", "did you mean `ibex`"]);
    project.write("crosscheck.toml", "devices.own.march = 'rv32im'");
    project.edit("testset.toml", "'riscy'", "'own'");
    project.run(&format!("test {ON_RTL}")).check(0, &["verilator has no core for own"]);
}

/// The two devices differ in nothing but their models, and so would otherwise share one program and one boot.
#[test]
fn the_same_code_on_two_models_has_the_cycles_of_each() {
    let project = assembly("mul t0, a0, a0; ret");
    project.write("crosscheck.toml", "devices.twin = { extends = 'ibex', model = 'cv32e40p' }");
    project.edit("testset.toml", "'riscy'", "'twin'");
    let run = project.test(ON_RTL);
    assert_eq!(
        [":twin:", ":ibex:"].map(|device| run.cases(device)[0]["counters"]["cycles"].as_u64()),
        [Some(2), Some(4)]
    );
}

#[test]
fn the_model_with_an_fpu_computes_floats_in_hardware() {
    let project = Project::samples();
    let table = "[platforms.verilator.devices.riscy]\nmodel = 'cv32e40p-fpu'\nmarch = 'rv32imfc'";
    project.write("crosscheck.toml", project.read("crosscheck.toml") + table);
    let run = project.test(&format!("testsets/dsp/add testsets/libc/sqrtf -d riscy -f 'f32$|sqrtf' {ON_RTL}"));
    let cycles = run.check(0, &[]).cases("add_f32:len=32")[0]["counters"]["cycles"].as_u64().unwrap();
    assert!(cycles < 32 * 15, "{cycles}");
}

#[test]
fn a_missing_gvsoc_points_to_the_rtl_cores() {
    let project = Project::simple();
    project.write("crosscheck.toml", "platforms.gvsoc.program = 'no-gvsoc'");
    project.run("test --platform gvsoc").check(2, &["--platform verilator --install-tools"]);
}

#[test]
fn a_core_that_does_not_boot_gets_advice_and_a_waveform_of_its_reset() {
    let project = assembly("ret");
    let wrapper =
        std::fs::read_to_string(crate::support::repository().join("target-configs/wrappers/ibex.sv")).unwrap();
    project.write("idle.sv", format!("{});\nendmodule", wrapper.split_once("\n);").unwrap().0));
    let model = "models.ibex = { wrapper = 'idle.sv', rtl = '.', files = [], folders = [] }";
    project.write("crosscheck.toml", format!("[platforms.verilator]\n{model}"));
    let said = ["did not boot", "has issued no instruction in RAM; check rst_n", "waves.vcd shows the boot"];
    project.run("debug .:ibex:k:n=1 --platform verilator --waves").check(1, &said);
    assert!(project.read("target/crosscheck/verilator/debug/waves.vcd").contains("\n#5\n"));
}
