//! The PULP SDK's flow, with make rules of our own that run on QEMU and print to its UART.

use crate::support::{Project, repository};

fn with_sdk(mut project: Project, more: &str) -> Project {
    project.copy_in(&repository().join("xtask/tests/fixtures/sdk"), "sdk");
    let settings = "rules = 'sdk/rules.mk'\nstart = {}\nerrors = []\nrepeats = 0\ncounters = { instructions = 0xb02 }";
    project.write("crosscheck.toml", format!("platform = 'pulp-sdk'\n[platforms.pulp-sdk]\n{settings}\n{more}"));
    project.env.push(("SDK", project.path("sdk").display().to_string()));
    project
}

#[test]
fn jobs_are_grouped_under_the_budget() {
    let project = with_sdk(Project::simple(), "make_args = ['platform=rtl']");
    let run = project.test("--set len=1..100");
    run.check(0, &["100 passed"]);
    assert!(run.cases("")[0]["counters"]["instructions"].as_u64() > Some(3));
    assert_eq!(project.read("sdk/runs"), "rtl\nrtl\n", "one application has the seeded runs, and one all corner runs");
    project.edit("crosscheck.toml", "make_args", "budget_bytes = 16384\nmake_args");
    project.run("test --set len=1..100 --no-corners").check(0, &["100 passed"]);
    assert!((4..10).contains(&project.read("sdk/runs").lines().count()));
    project.test("--set len=1,1500,3").check(1, &["2 passed, 1 error", "bytes of memory"]);
}

#[test]
fn a_cut_log_keeps_what_came_before_and_resumes_after() {
    let mut project = with_sdk(Project::simple(), "");
    // The greeting is one line, and a right case four.
    project.env.push(("FILTER", "head -n 11".into()));
    let run = project.test("--no-corners");
    assert_eq!(run.statuses(""), "passed passed error passed passed");
    run.finds("len=3", "platform", "make ended");
}

#[test]
fn faults_cost_one_case_each() {
    let project = with_sdk(Project::fixture("faults"), "");
    project.edit("testset.toml", "\"right\",", "\"right\", \"absent\",");
    project.write("reference.c", project.read("reference.c") + "void expected_absent(void) {}");
    let run = project.test("--timeout 3 -f '_(traps|hangs|after|exits|keeps_state|absent)$' --set len=1..3");
    assert_eq!(
        run.statuses(""),
        "error error error passed failed passed passed crashed passed passed timed_out passed passed crashed passed \
         passed passed passed"
    );
    run.finds("absent", "build", "undefined reference to `twice_absent'");
    assert_eq!(run.finds("traps:len=2", "trap", "illegal")["source"], project.line_of("twice.c", "VERSION(traps"));
}

#[test]
fn corners_run_on_the_sdk_too() {
    let project = with_sdk(Project::simple(), "");
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (len > 1 && a[len] == a[0] && a[len] == a[1])");
    project.run("test --no-corners").check(0, &[]);
    project.run("test").check(1, &["with a = all 1 (corner `least`)", "fewer than usual"]);
}

#[test]
fn without_the_sdk_the_error_says_what_to_do() {
    let mut project = Project::simple();
    project.env.push(("RULES_DIR", "/absent".into()));
    project.run("test --platform pulp-sdk").check(2, &["pmsis_rules.mk", "source the SDK's"]);
}

#[test]
#[ignore = "needs the PULP SDK, its compiler and gvsoc"]
fn the_real_sdk_passes_samples() {
    Project::samples().run("test --platform pulp-sdk testsets/dsp/dot testsets/dsp/fft -f 16").check(0, &[]);
}

#[test]
fn test_platform_rtl_means_the_sdk_unless_the_project_has_its_own() {
    let mut project = with_sdk(Project::simple(), "");
    project.env.push(("TEST_PLATFORM", "rtl".into()));
    project.run("test --no-corners").check(0, &["5 cases on rtl"]);
    assert_eq!(project.read("sdk/runs"), "rtl\n");
    project.write("crosscheck.toml", "platforms.rtl.extends = 'host'");
    project.run("test").check(0, &["5 cases on rtl"]);
}
