//! What a run writes, and how it ends.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{KERNEL, Project, eventually};

fn wrong_from_len_3() -> Project {
    let project = Project::simple();
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (len == 2)");
    project
}

#[test]
fn a_failure_says_what_where_and_how_to_see_it_again() {
    let project = wrong_from_len_3();
    let full = project.test("--seed 7");
    let again = "crosscheck test --seed 7 --case neg:riscy:negate:len=3";
    full.check(
        1,
        &[
            "FAIL neg:riscy:negate:len=3\n out: 1 of 3 elements differs, by at most 1 (allowed: 0)",
            "at neg/testset.toml:8",
            again,
            "and 2 more cases like it",
        ],
    );
    let counts = json!({ "total": 5, "passed": 2, "failed": 3, "crashed": 0, "timed_out": 0, "error": 0, "skipped": 0, "known_failure": 0 });
    assert_eq!(full.report()["counts"], counts);
    assert_eq!(
        project.test(&again["crosscheck test".len()..]).cases("")[0]["findings"],
        full.cases("len=3")[0]["findings"]
    );
    assert_eq!(
        project.read("target/crosscheck/qemu/report.json"),
        full.stdout,
        "--case must not replace the full report"
    );
    let rerun = project.test("--rerun-failed");
    assert_eq!((rerun.statuses(""), rerun.report()["seed"].clone()), ("failed failed failed".to_owned(), json!(7)));
    assert_eq!(project.test("--fail-fast").statuses(""), "passed passed failed skipped skipped");
}

#[test]
fn instruction_counts_are_the_functions_own() {
    let project = Project::simple();
    project.write("neg/kernel.S", ".globl negate\nnegate: lw t0, (a0)\n neg t0, t0\n sw t0, (a1)\n addi a0, a0, 4\n addi a1, a1, 4\n addi a2, a2, -1\n bnez a2, negate\n ret\n");
    project.edit("neg/testset.toml", "kernel.c", "kernel.S");
    project.run("test --set len=1,100 --out results").check(0, &[]);
    let header = "name,device,dimension,cycles,instructions,ipc,imiss,ld_stall,tcdm_cont,ops,mpc";
    assert_eq!(
        project.read("results/bench.csv"),
        format!("{header}\nnegate,riscy,len=1,,8,,,,,1,\nnegate,riscy,len=100,,701,,,,,100,\n")
    );
}

#[test]
fn known_failures_excuse_only_their_kinds() {
    let project = wrong_from_len_3();
    project.write("crosscheck.toml", "[[known_failures]]\nmatch = '.*:len=[345]'\nreason = 'rounds'");
    project.run("test").check(0, &["2 passed, 3 known failures"]);
    assert_eq!(project.read("target/crosscheck/qemu/bench.csv").lines().count(), 3);
    project.edit("neg/kernel.c", "{ while", "{ if (len == 5) out[5] = 0; while");
    assert_eq!(project.test("").statuses(""), "passed passed known_failure known_failure failed");
    project.add_simple("neg");
    project.run("test").check(0, &["warning: the known failure at crosscheck.toml:2 matches 3 cases, and none failed"]);
}

#[test]
fn names_stay_text_in_xml_and_commands() {
    let project = wrong_from_len_3();
    project.edit("neg/testset.toml", "sweep = {", r#"sweep = { label = ["<\u001b\u0000\ufffe]]>&", "it's $x, a=b"],"#);
    let run = project.test("--set len=3");
    run.check(1, &["2 failed"]);
    roxmltree::Document::parse(&project.read("target/crosscheck/qemu/junit.xml")).unwrap();
    let quoted = r"--case 'neg:riscy:negate:label=it'\''s $x, a=b,len=3'";
    project.run(&format!("test {quoted}")).check(1, &[quoted]);
}

#[test]
fn a_signal_leaves_no_simulator_and_marks_what_did_not_run() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let project = Project::simple().with_own_tmp();
        project.edit("neg/kernel.c", "{ while", "{ while (*(volatile uint32_t *)&len == 1); while");
        let mut run =
            project.command("test --timeout 500").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| project.has_children());
        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(code));
        assert!(!project.has_children() && project.path("tmp").read_dir().unwrap().next().is_none());
        let report: Value = serde_json::from_str(&project.read("target/crosscheck/qemu/report.json")).unwrap();
        assert_eq!(
            (&report["counts"]["skipped"], &report["cases"][0]["skip"]["reason"]),
            (&json!(5), &json!("interrupted"))
        );
        assert_eq!(project.read("target/crosscheck/qemu/junit.xml").matches("<skipped").count(), 5);
    }
}

#[test]
fn no_counters_counts_nothing() {
    let run = Project::simple().test("--no-counters");
    assert!(run.check(0, &[]).cases("")[0]["counters"]["instructions"].is_null());
}

#[test]
fn only_failures_of_one_cause_are_alike() {
    let project = Project::simple();
    let causes = "if (len > 6) return; int off = len <= 2 ? 1 : len <= 4 ? 5000 : 0; if (!off) out[len] = 0;";
    project.edit("neg/kernel.c", "{ while", &format!("{{ {causes} while"));
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + off");
    let run = project.run("test --set len=1..8");
    assert_eq!(
        (run.text.matches("FAIL").count(), run.text.matches("1 more case like it").count()),
        (4, 4),
        "{}",
        run.text
    );
}

#[test]
fn only_an_output_that_keeps_its_pattern_is_called_unwritten() {
    let project = Project::simple();
    project.edit("neg/kernel.c", "while (len--)", "while (--len)");
    project.run("test --sample 3").check(1, &["left unwritten"]);
    project.write("neg/kernel.c", KERNEL.replace("-a[", "a["));
    project.edit("neg/testset.toml", "kind = \"output\",", "kind = \"output\", alias = \"a\",");
    project.run("test --sample 3").check(1, &["; the same as before the call"]);
    project.edit("neg/testset.toml", "kind = \"output\", alias = \"a\",", "kind = \"inplace\",");
    project.write("neg/kernel.c", KERNEL.replace("-a[len]", "((volatile int32_t *)out)[len]"));
    project.run("test --sample 3").check(1, &["; the same as before the call"]);
}

#[test]
fn junit_counts_what_each_suite_skipped() {
    let project = wrong_from_len_3();
    project.edit("neg/kernel.c", "{ while", "{ int puts(const char *); puts(\"<testsuite ]]> <testsuite \"); while");
    project.add_simple("other");
    project.edit("other/testset.toml", "ops =", "requires = ['cycles']\nops =");
    project.write("crosscheck.toml", "[[known_failures]]\nmatch = 'neg.*len=[34]'\nreason = 'rounds'");
    project.run("test").check(1, &[]);
    let xml = project.read("target/crosscheck/qemu/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let skipped: Vec<_> = document.root_element().children().filter_map(|suite| suite.attribute("skipped")).collect();
    assert_eq!((skipped, xml.matches("skipped=").count()), (vec!["2", "5"], 2));
}

#[test]
fn recorded_failures_have_short_lines_and_name_exactly_their_cases() {
    for settings in ["", "known_failures = []"] {
        let project = wrong_from_len_3();
        project.write("crosscheck.toml", settings);
        project.edit("neg/testset.toml", "sweep = {", "sweep = { label = ['a b#', 'c|d'],");
        project.run("test --set len=1..90 --write-known-failures").check(1, &["added 1 known failure"]);
        let widest = project.read("crosscheck.toml").lines().map(str::len).max().unwrap();
        assert!(widest <= 160, "{widest}");
        project.run("test --set len=1..91").check(1, &["4 passed, 2 failed, 176 known failures"]);
    }
}

#[test]
fn known_failures_match_in_the_project_that_they_found_and_keep_its_line_ends() {
    let project = Project::new();
    std::fs::remove_file(project.path("crosscheck.toml")).unwrap();
    project.add_simple("ne\\g");
    project.edit("ne\\g/testset.toml", "\"kernel.c\"", "'k*.c'");
    project.edit("ne\\g/kernel.c", "-a[len]", "-a[len] + (len == 4)");
    project.run("test 'ne\\g' --write-known-failures").check(1, &["added 1 known failure"]);
    project.run("test 'ne\\g'").check(0, &["1 known failure"]);

    let settings = "ne\\g/crosscheck.toml";
    project.write(settings, project.read(settings).replace('\n', "\r\n"));
    project.run("test 'ne\\g' --set len=1..90 --write-known-failures").check(1, &["added 1 known failure"]);
    project.run("test 'ne\\g' --set len=1..90").check(0, &["86 known failures"]);
    assert!(!project.read(settings).replace("\r\n", "").contains('\n'));
}
