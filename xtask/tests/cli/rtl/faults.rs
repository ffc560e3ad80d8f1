//! The kernels that are wrong on purpose fail on both RTL cores, for their own reasons.

use super::{ON_RTL, assembly};
use crate::support::Project;
use crate::{checks, corners, sanitizers, structs};

/// The fixtures test the device riscy, so that device moves to the model.
fn on_model(project: Project, model: &str) -> Project {
    let table = format!("[platforms.verilator.devices.riscy]\nmodel = '{model}'");
    project.write("crosscheck.toml", format!("platform = 'verilator'\n{}\n{table}", project.read("crosscheck.toml")));
    project.run("doctor --install-tools").check(0, &[]);
    project
}

fn wrong_kernels_fail(model: &str) {
    let fixture = |name: &str| on_model(Project::fixture(name), model);
    let mut faults = fixture("faults");
    // The whole flood would take a minute.
    faults.env.push(("TFLAGS", "-DFLOOD_LINES=50".to_owned()));
    checks::faults_cost_one_case_each(&faults, "--timeout 3");
    checks::no_tolerance_hides_a_fault(&fixture("floats"), "");
    checks::every_kind_of_argument(&fixture("arguments"), "");
    sanitizers::each_sanitizer_catches_its_kernels(&fixture("sanitizers"), "verilator");
    structs::wrong_kernels_fail(&on_model(structs::library(), model));
}

#[test]
fn on_cv32e40p() {
    wrong_kernels_fail("cv32e40p");
    corners::finds_the_product_that_overflows(ON_RTL);
    corners::poison::a_team_finds_no_register_of_an_earlier_case(ON_RTL);
}

#[test]
fn on_ibex() {
    wrong_kernels_fail("ibex");
}

#[test]
fn each_bad_address_has_its_line_even_from_within_the_c_library() {
    let project = assembly("ret");
    let kernel = r#"#include <stdio.h>
#include <string.h>
char *volatile nowhere = (char *)0x50000002;
int (*volatile no_function)(void);
volatile int sink, count = 64;
int k(int n) {
    if (n == 1) sink = nowhere[1];
    if (n == 2) { printf("no newline"); memset(nowhere, 0, count); }
    if (n == 3) sink = no_function();
    if (n == 4) *(volatile char *)k = 0;
    if (n == 5) *(volatile int *)0xffffff00 = 3;
    if (n == 6) memchr((char *)0x84000000, 1, count << 19) ? sink++ : 0;
    if (n == 7) __asm__ volatile("wfi");
    return n;
}"#;
    project.write("k.c", kernel);
    project.edit("testset.toml", "k.S", "k.c");
    let run = project.test(&format!("{ON_RTL} --set n=1..8 --timeout 1"));
    for device in ["riscy", "ibex"] {
        for (n, kind, words) in [
            (1, "trap", "load access fault at address 0x50000003 (mcause 5) in k"),
            (2, "trap", "store access fault at address 0x50000002 (mcause 7) in memset, called from k"),
            (3, "trap", "instruction access fault at address 0x0"),
            (4, "trap", "store access fault"),
            (5, "trap", "store access fault at address 0xffffff00"),
            (6, "timeout", "cycles; it was in memchr, called from k"),
            (7, "timeout", "it was in k"),
        ] {
            let finding = run.finds(&format!("{device}:k:n={n}"), kind, words);
            assert_eq!(finding["source"], project.line_of("k.c", &format!("n == {n}")), "{finding}");
        }
        assert_eq!(run.cases(&format!("{device}:k:n=2"))[0]["output"], "no newline");
        assert_eq!(run.statuses(&format!("{device}:k:n=8")), "passed");
    }
}

#[test]
fn the_instruction_suite_passes_on_both_cores_and_agrees_with_qemu() {
    let run = Project::samples().test(&format!("testsets/isa -d 'riscy|ibex' {ON_RTL} --oracle qemu"));
    for device in [":riscy:", ":ibex:"] {
        assert!(run.check(0, &[]).statuses(device).matches("passed").count() > 1500);
    }
}

/// CV32E40P has no input for a bus error, and so reads 0.
#[test]
fn an_instruction_test_leaves_a_bad_address_to_the_core() {
    let project = Project::new();
    let case = "{ name = 'lw', asm = 'lw x1, 0(x2)', start = { x2 = 64 }, end = { trap = 'load_access_fault' } }";
    project.write("testset.toml", format!("kind = 'isa'\ndevices = ['ibex', 'riscy']\ncases = [{case}]"));
    assert_eq!(project.test(ON_RTL).statuses(""), "passed failed");
}

#[test]
fn qemu_is_an_oracle_for_kernels() {
    let project = assembly(".insn i 0x73, 2, t0, x0, 0x301; snez t0, t0; add a0, a0, t0; ret");
    project.edit("testset.toml", "{ c = 'same', sources = ['same.c'] }", "{ platform = 'qemu' }");
    project.run(&format!("test {ON_RTL}")).check(0, &["4 passed"]);
    // The CSR is misa, in whose lowest bit only QEMU has the atomics.
    project.edit("k.S", "snez t0, t0", "andi t0, t0, 1");
    project.run(&format!("test {ON_RTL}")).check(1, &["4 failed", "qemu"]);
}
