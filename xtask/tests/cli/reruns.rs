//! `--rerun-failed`, and what becomes of an earlier run's reports.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Outcome, Project, eventually, triple};

const REPORTS: &str = "target/crosscheck/qemu";

#[test]
fn a_failure_is_repeated_with_the_flags_that_found_it() {
    let project = Project::scalar("sources = ['triple.c']");
    let kernel = "#ifndef CONFIG_EXTRA\n#define CONFIG_EXTRA 0\n#endif\n".to_owned()
        + &triple("3 * x + CONFIG_EXTRA + (x == 9)");
    project.write("triple.c", kernel);
    project.write("values.json", r#"{ "extra": 1 }"#);
    project.write("sub/.keep", "");
    project.run("test").check(0, &[]);
    for flags in ["--config extra=1", "--config-file values.json", "--set n=9"] {
        project.run(&format!("test {flags}")).check(1, &[]);
        project.run("test --rerun-failed").check(1, &["0 passed"]);
        Outcome::of(project.command("test --rerun-failed").current_dir(project.path("sub"))).check(1, &["0 passed"]);
    }
    Outcome::of(project.command("test").env("TFLAGS", "-DCONFIG_EXTRA=1")).check(1, &[]);
    project.run("test --rerun-failed").check(1, &["3 failed", "again: TFLAGS=-DCONFIG_EXTRA=1 crosscheck test"]);

    project.write("triple.c", "int triple(int x) { return 3 * x + (sizeof(long) == 8); }");
    project.run("test --platform host --out out").check(1, &[]);
    project.run("test --rerun-failed --out out").check(1, &["3 cases on host"]);
    project.run("test --oracle host").check(1, &[]);
    project.run("test --rerun-failed").check(1, &["against the oracle"]);
}

#[test]
fn the_first_releases_report_gives_its_flags_too() {
    let project = Project::scalar("sources = ['triple.c']");
    project.write("triple.c", "int triple(int x) { volatile int most = 2147483647; most += x; return 3 * x; }");
    project.run("test . --sanitizer operation").check(1, &[]);
    let mut report: Value = serde_json::from_str(&project.read(&format!("{REPORTS}/report.json"))).unwrap();
    report.as_object_mut().unwrap().remove("conditions").unwrap();
    project.write(&format!("{REPORTS}/report.json"), report.to_string());
    project.run("test --rerun-failed").check(1, &["signed overflow", "3 failed"]);
}

fn two_wrong_testsets() -> Project {
    let project = Project::simple();
    project.add_simple("other");
    for folder in ["neg", "other"] {
        project.edit(&format!("{folder}/kernel.c"), "-a[len]", "-a[len] + (len == 4)");
    }
    project.run("test").check(1, &["2 failed"]);
    project
}

#[test]
fn a_narrower_rerun_forgets_nothing() {
    let project = two_wrong_testsets();
    project.run("test neg --rerun-failed").check(1, &["1 failed", "yet to repeat 1 earlier failure"]);
    project.run("test --rerun-failed -f nothing").check(4, &["has 2 failures, but none is selected"]);
    project.run("test --rerun-failed").check(1, &["2 failed"]);
    project.add_simple("neg");
    project.run("test neg --rerun-failed").check(0, &["1 passed"]);
    assert_eq!(project.run("list --rerun-failed").stdout, "other:riscy:negate:len=5\n");
    // The case now has another id.
    project.edit("other/testset.toml", "sweep = {", "sweep = { mode = [1],");
    project.run("test --rerun-failed").check(1, &["1 failed", "no longer exist, such as other:riscy:negate:len=5"]);
    project.add_simple("other");
    project.run("test --rerun-failed").check(0, &["5 passed"]);
    project.run("test --rerun-failed").check(4, &["nothing failed"]);
}

#[test]
fn a_pass_under_other_flags_settles_nothing() {
    let project = Project::scalar("sources = ['triple.c']");
    project.write("triple.c", triple("3 * x + (x == CONFIG_BAD)"));
    project.run("test --config bad=2").check(1, &["1 failed"]);
    project.run("test --rerun-failed --config bad=7").check(0, &["1 passed", "yet to repeat 1 earlier failure"]);
    project.run("test --rerun-failed").check(1, &["--config bad=2 --case"]);
}

#[test]
fn a_run_that_cannot_start_leaves_no_report_and_forgets_no_failure() {
    let project = two_wrong_testsets();
    let is_clear = |folder: &str| {
        ["report.json", "junit.xml", "bench.csv", "report.html"]
            .iter()
            .all(|name| !project.path(folder).join(name).exists())
    };
    for (settings, args) in [
        ("oops = 1", "test"),
        ("oops = ", "test --rerun-failed"),
        ("platforms.qemu.program = 'absent'", "test"),
        ("", "test no-such-folder"),
        ("", "test --set absent=1"),
        ("", &format!("test --shard 3/2 --out {REPORTS}")),
        ("oops = 1", "watch"),
    ] {
        project.run("report").check(0, &[]);
        project.write("crosscheck.toml", settings);
        project.run(args).check(2, &[]);
        assert!(is_clear(REPORTS), "{args}");
        project.write("crosscheck.toml", "");
        project.run("test --rerun-failed").check(1, &["0 passed, 2 failed"]);
    }
    project.write("crosscheck.toml", "platform = 'host'");
    project.run("test");
    project.write("crosscheck.toml", "platform = 'host'\n[library");
    project.run("test").check(2, &[]);
    assert!(is_clear("target/crosscheck/host") && !is_clear(REPORTS));
    project.run(&format!("merge absent --out {REPORTS}")).check(2, &[]);
    assert!(is_clear(REPORTS));
}

#[test]
fn no_run_leaves_an_earlier_runs_page() {
    let project = Project::simple();
    for command in ["test --shard 1/1 --out one", "merge one --out all"] {
        let folder = command.rsplit(' ').next().unwrap();
        project.run(command).check(0, &[]);
        project.run(&format!("report {folder}")).check(0, &[]);
        project.run(command).check(0, &[]);
        assert!(!project.path(folder).join("report.html").exists(), "{command}");
    }
}

#[test]
fn an_interrupted_build_reports_its_cases_as_not_run() {
    for compiler in ["riscv64-unknown-elf-gcc", "gcc"] {
        let mut project = Project::simple();
        let real = which::which(compiler).unwrap();
        let started = project.path("started");
        // The host's compiler stalls when it is asked for its version, and the other one when it compiles.
        let stalls = if compiler == "gcc" { "*--version*" } else { "*kernel.c*" };
        let script = format!(
            "case \"$*\" in {stalls}) touch '{}'; exec sleep 100;; esac\nexec {} \"$@\"",
            started.display(),
            real.display()
        );
        project.script(&format!("bin/{compiler}"), &script);
        project.env.push(("PATH", format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap())));
        let mut run = project.command("test -j 1").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| started.exists());
        kill_process(Pid::from_child(&run), Signal::INT).unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(130));
        let report: Value = serde_json::from_str(&project.read(&format!("{REPORTS}/report.json"))).unwrap();
        assert_eq!(
            (&report["counts"]["skipped"], &report["cases"][4]["skip"]["reason"]),
            (&5.into(), &"interrupted".into())
        );
    }
}

#[test]
fn a_failure_counts_once_however_it_is_repeated() {
    let project = two_wrong_testsets();
    assert!(!project.run("test --rerun-failed --max-samples 1").check(1, &["2 failed"]).stdout.contains("yet to"));
    project.run("test --rerun-failed --timeout 20").check(1, &["yet to repeat 2 earlier failures"]);
    project.run("test --rerun-failed --timeout 30").check(1, &["yet to repeat 2 earlier failures"]);
}
