//! `bench race`, on kernels whose instructions are known by construction.

use crate::support::Project;

/// With n rounds, `plain` takes 3 n + 2 instructions, `setup` 2 n + 12, and `cheat` 1.
const KERNELS: &str = r#"
.option norvc
.macro function name
.section .text.\name, "ax"
.globl \name
\name:
.endm
function k_plain
    mv t0, a0; 1: nop; addi t0, t0, -1; bnez t0, 1b; ret
function k_setup
    .rept 10; nop; .endr
    mv t0, a0; 1: addi t0, t0, -1; bnez t0, 1b; ret
function k_cheat
    andi a0, a0, 15; ret
"#;

pub fn racing() -> Project {
    let project = Project::new();
    project.write("k.S", KERNELS);
    project.write(
        "same.c",
        ["plain", "setup", "cheat"].map(|name| format!("int same_{name}(int n) {{ return n; }}")).concat(),
    );
    let testset = "function = 'k'\nsources = ['k.S']\nversions = ['plain', 'setup', 'cheat']\nops = '2 * n'
sweep = { n = [1, 5, 10, 11, 100] }\nreference = { c = 'same', sources = ['same.c'] }\ncorners = false
args = [{ name = 'n', kind = 'scalar', type = 'int', value = 'n' }]\nreturns = { type = 'int' }";
    project.write("testset.toml", testset);
    project
}

#[test]
fn a_race_gives_speed_ups_costs_sizes_and_the_size_at_which_the_lead_changes() {
    let project = racing();
    project.run("bench race").check(2, &["there is no report"]);
    project.run("test").check(1, &["14 passed, 1 failed"]);
    // The fifth root of 5/14 * 17/22 * 32/32 * 35/34 * 302/212 is 0.83, and the 127 rounds are 254 operations.
    project.run("bench race").check(
        0,
        &[
            "version speed-up at n=100 instructions/op code_bytes data_bytes stack_bytes cases failed",
            "k_plain the baseline 1.00 1.00 1.54 20 0 0 5\n",
            "k_setup faster from n=11 0.83 1.42 1.24 56 0 0 5\n",
            "k_cheat faster at every size 8.78 0.15 8 0 0 4 1\n",
            "fastest: k_plain from n=1; k_setup from n=11\nsmallest: k_plain, with 20 bytes",
            "out of the running, since cases have failed: k_cheat",
        ],
    );
    project.run("bench race --baseline setup --format markdown").check(0, &["| k_plain | slower from n=11 | 1.20 |"]);
    project.run("bench race target/crosscheck/qemu/bench.csv --baseline k_setp").check(2, &["did you mean `k_setup`"]);
    project.run("bench race --by device").check(4, &["nothing to race"]);
}

#[test]
fn devices_race_where_a_function_has_one_version() {
    let project = Project::simple();
    project.write(
        "crosscheck.toml",
        "devices = { default = ['riscy', 'slow'], slow = { extends = 'riscy', flags = ['-O0'] } }",
    );
    project.run("test").check(0, &[]);
    project
        .run("bench race")
        .check(0, &["neg, negate, in instructions", "slow slower at every size", "fastest: riscy"]);
    project.run("bench race --baseline slow").check(0, &["riscy faster at every size"]);
}

/// Such a case has a row in bench.csv.
#[test]
fn a_case_that_fails_only_at_a_corner_does_not_count() {
    let project = Project::simple();
    let kernel = project.read("neg/kernel.c");
    let wrong = kernel.replace("negate", "negate_wrong").replace("-a[len]", "a[len] == 1000 ? 0 : -a[len]");
    project.write("neg/kernel.c", kernel.replace("negate", "negate_right") + &wrong);
    project.write(
        "neg/reference.c",
        ["expected_right", "expected_wrong"].map(|name| kernel.replace("negate", name)).concat(),
    );
    project.edit("neg/testset.toml", "ops =", "versions = ['wrong', 'right']\nops =");
    project.run("test").check(1, &["corner"]);
    assert_eq!(project.read("target/crosscheck/qemu/bench.csv").lines().count(), 11);
    project.run("bench race").check(0, &["negate_right the baseline", "have failed: negate_wrong"]);
}

#[test]
fn the_costs_for_each_operation_are_over_the_cases_that_all_entrants_have() {
    let project = racing();
    project.edit("testset.toml", ", 'cheat']", "]\nwhere = \"version == 'plain' or n == 100\"");
    project.run("test").check(0, &["6 passed"]);
    project
        .run("bench race")
        .check(0, &["k_plain the baseline 1.00 1.00 1.51 20", "k_setup faster at every size 1.42 1.42 1.06"]);
}
