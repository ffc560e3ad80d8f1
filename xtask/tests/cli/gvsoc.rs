//! gvsoc: its recorded messages, and, in ignored tests, the simulator itself.

use crate::checks::{every_kind_of_argument, faults_cost_one_case_each, no_tolerance_hides_a_fault};
use crate::support::{Project, repository};

/// The real QEMU plays gvsoc's part for one case and a half. Then the recorded log ends the run.
fn ending_with(log: &str, records: usize) -> Project {
    let project = Project::simple();
    project.copy_in(&repository().join(format!("xtask/tests/fixtures/gvsoc-logs/{log}.txt")), "log.txt");
    let gvsoc = std::fs::read_to_string(repository().join("target-configs/platforms/gvsoc.toml")).unwrap();
    let errors = &gvsoc[gvsoc.find("errors = [").unwrap()..gvsoc.find("[args]").unwrap()];
    project.write("crosscheck.toml", format!("[platforms.qemu]\nprogram = './simulator'\nversion_args = []\n{errors}"));
    // The probe for QEMU's plugin has no records, and would wait for them.
    let start = "[ -e records ] || exit 1\nmv records real; mkfifo records\nqemu-system-riscv32 \"$@\" >/dev/null &";
    let end = format!(
        "dd bs=1 count={records} status=none <records >real; cat '{}'; exit 1",
        project.path("log.txt").display()
    );
    project.script("simulator", &format!("{start}\n{end}"));
    project
}

#[test]
fn its_messages_land_on_the_case_that_ran() {
    for (log, words) in [
        ("load", "invalid load at address 0x50000000"),
        ("fetch", "invalid instruction fetch at address 0x60000000"),
        ("crash", "crash of gvsoc itself"),
    ] {
        let run = ending_with(log, 300).test("--no-corners");
        assert_eq!(run.statuses(""), "passed crashed passed crashed passed", "{log}");
        run.finds("len=2", "trap", words);
        assert!(!run.text.contains("x1b"), "colours are dropped");
    }
}

#[test]
fn a_simulator_that_cannot_start_is_one_error() {
    for (log, words) in [("module", "lacks the Python module prettytable"), ("unbuilt", "not built for this target")] {
        let run = ending_with(log, 0).run("test");
        run.check(1, &[words, "and 4 more cases like it"]);
    }
}

#[test]
fn either_launcher_gets_its_own_arguments() {
    for (program, words) in [("gvsoc", "--binary=/"), ("gvrun", "--parameter chip/soc/binary=/")] {
        let mut project = Project::simple();
        project.write("crosscheck.toml", format!("platform = 'gvsoc'\nplatforms.gvsoc.program = 'bin/{program}'"));
        project.script(&format!("bin/{program}"), "echo \"$@\"");
        project.run("test").check(1, &["--target=pulp-open --work-dir=/", words]);
        project.write("crosscheck.toml", "");
        project.env.push(("PATH", "/usr/bin:/bin".into()));
        project.run("test --platform gvsoc").check(2, &["gvsoc was not found", "make build"]);
    }
}

#[test]
fn an_access_below_l1_is_a_stack_overflow() {
    let project = Project::simple();
    project.copy_in(&repository().join("xtask/tests/fixtures/gvsoc-logs/stack.txt"), "log.txt");
    project.write("crosscheck.toml", "platform = 'gvsoc'\nplatforms.gvsoc.program = './gvsoc'");
    project.script("gvsoc", &format!("cat '{}'", project.path("log.txt").display()));
    project.run("test").check(1, &["stack overflow", "stack_bytes = 4096"]);
}

#[test]
fn a_case_too_large_for_l1_says_so() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "use_l1 = true\nops =");
    project.run("check --set len=7000").check(0, &[]);
    project.run("check --set len=7000 --platform gvsoc").check(1, &["bytes of L1, and riscy has 53504"]);
}

#[test]
fn a_named_compiler_gets_xpulp_only_if_it_knows_it() {
    let project = Project::simple();
    project.write("crosscheck.toml", "platform = 'gvsoc'\ndevices.riscy.compiler = './cc'");
    for (probe, count) in [("", false), ("case $* in *probe.s) exit;; esac", true)] {
        project.script(
            "cc",
            &format!("{probe}\necho \"$@\" >>'{}'\nexec riscv64-unknown-elf-gcc \"$@\"", project.path("log").display()),
        );
        project.run("check");
        let log = project.read("log");
        assert_eq!(log.lines().any(|line| line.contains("kernel.c") && line.contains("xpulpv2")), count, "{log}");
    }
}

#[test]
#[ignore = "needs gvsoc"]
fn real_gvsoc_catches_every_fault() {
    let mut project = Project::fixture("faults");
    // gvsoc would take half of the timeout to print the whole flood, and all of it on a busy machine.
    project.env.push(("TFLAGS", "-DFLOOD_LINES=2000".to_owned()));
    faults_cost_one_case_each(&project, "--platform gvsoc --timeout 30 --no-counters");
    project.write("crosscheck.toml", "devices = ['ibex']");
    let run = project.test("--platform gvsoc -f 'traps|wild|recurses' --set len=1..3");
    assert_eq!(run.statuses(""), ["passed crashed passed"; 3].join(" "));
    no_tolerance_hides_a_fault(&Project::fixture("floats"), "--platform gvsoc");
    every_kind_of_argument(&Project::fixture("arguments"), "--platform gvsoc");
}

#[test]
#[ignore = "needs gvsoc"]
fn real_gvsoc_passes_the_samples_and_repeats_its_counts() {
    let project = Project::samples();
    let run = project.test("testsets/dsp testsets/libc --platform gvsoc");
    let cycles = |cores| {
        run.check(0, &[]).cases(&format!("i16_parallel:len=2048,cores={cores}"))[0]["counters"]["cycles"]
            .as_u64()
            .unwrap()
    };
    assert!(cycles(1) >= 6 * cycles(8));
    let first = project.read("target/crosscheck/gvsoc/bench.csv");
    project.run("test testsets/dsp testsets/libc --platform gvsoc").check(0, &[]);
    assert!(first == project.read("target/crosscheck/gvsoc/bench.csv"));
    let id = "testsets/dsp/dot/scaling:riscy:dsp_dot_i16_parallel:len=2048,cores=8";
    let alone = project.test(&format!("--platform gvsoc --case {id}"));
    assert_eq!(alone.cases("")[0]["counters"]["instructions"], run.cases(id)[0]["counters"]["instructions"]);
}

#[test]
#[ignore = "needs gvsoc"]
fn real_gvsoc_runs_corners_and_counts_the_same_without_them() {
    crate::corners::finds_the_product_that_overflows("--platform gvsoc");
    crate::corners::poison::a_team_finds_no_register_of_an_earlier_case("--platform gvsoc");
    let project = Project::samples();
    let select = "testsets/dsp/conv testsets/dsp/fir -f 16 --platform gvsoc";
    project.run(&format!("test {select} --out with")).check(0, &["fewer than usual"]);
    project.run(&format!("test {select} --out without --no-corners")).check(0, &[]);
    assert_eq!(project.read("with/bench.csv"), project.read("without/bench.csv"));
}
