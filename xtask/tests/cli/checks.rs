//! Each check that is always on catches a wrong kernel, and passes a right one.

use crate::support::Project;

/// Version, status of its second case, finding, and words of the message.
const FAULTS: &[(&str, &str, &str, &str)] = &[
    ("off", "failed", "mismatch", "1 of 2 elements differs, by at most 3 (allowed: 2)"),
    ("before", "failed", "guard", "before its start, to out[-1]"),
    ("after", "failed", "guard", "past its 2 elements, to out[2]"),
    ("after_input", "failed", "guard", "to a[2]"),
    ("changes_input", "failed", "input_modified", "at a[1]"),
    ("adds", "failed", "mismatch", "added to instead of set"),
    ("unwritten", "failed", "mismatch", "left unwritten"),
    ("wraps", "failed", "mismatch", "by at most 65534"),
    ("traps", "crashed", "trap", "illegal instruction"),
    ("wild", "crashed", "trap", "0x50000000"),
    ("hangs", "timed_out", "timeout", "no result within"),
    ("recurses", "crashed", "trap", "stack overflow"),
    ("exits", "crashed", "trap", "call of exit(0)"),
    ("aborts", "crashed", "trap", "call of abort()"),
    ("junk", "failed", "mismatch", "out"),
    ("strands", "timed_out", "timeout", "deadlock at a barrier"),
];

pub fn faults_cost_one_case_each(project: &Project, flags: &str) {
    let run = project.test(flags);
    run.check(1, &["it printed:\n waiting"]);
    for (version, status, kind, words) in FAULTS {
        assert_eq!(
            run.statuses(&format!("twice_{version}:")),
            format!("passed {status} passed passed passed"),
            "{version}"
        );
        run.finds(&format!("twice_{version}:len=2"), kind, words);
    }
    for version in ["right", "floods", "keeps_state"] {
        assert_eq!(run.statuses(&format!("twice_{version}:")), ["passed"; 5].join(" "), "{version}");
    }
    for version in ["traps", "wild", "exits"] {
        let finding = run.finds(&format!("{version}:len=2"), "trap", &format!("in twice_{version}"));
        assert_eq!(finding["source"], project.line_of("twice.c", &format!("VERSION({version}")));
    }
    let flood = run.cases("floods:len=2")[0]["output"].as_str().unwrap().to_owned();
    assert!(flood.len() < 5000 && flood.starts_with("a hundred") && flood.ends_with("more bytes"), "{flood}");
}

#[test]
fn faults_on_qemu() {
    let project = Project::fixture("faults");
    faults_cost_one_case_each(&project, "--timeout 4");
    let xml = project.read("target/crosscheck/qemu/junit.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(junit.descendants().filter(|node| node.has_tag_name("failure")).count(), FAULTS.len());
    assert!(junit.descendants().filter_map(|node| node.text()).any(|text| text.starts_with(r"\x1b[31m\x00")));
    let hang =
        project.test("--timeout 0.5 --case .:riscy:twice_hangs:len=2").finds("hangs", "timeout", "in twice_hangs");
    assert_eq!(hang["source"], project.line_of("twice.c", "VERSION(hangs"));
}

#[test]
fn faults_on_the_host() {
    faults_cost_one_case_each(&Project::fixture("faults"), "--platform host --timeout 4");
}

pub fn no_tolerance_hides_a_fault(project: &Project, flags: &str) {
    let run = project.test(flags);
    for tolerance in ["none", "abs", "rel", "ulp", "snr"] {
        let near = if tolerance == "none" { "failed" } else { "passed" };
        let expected = format!("passed failed failed failed failed failed {near} failed");
        assert_eq!(run.statuses(&format!("tolerance={tolerance},")), expected, "{tolerance}");
    }
    run.finds("snr,fault=far", "mismatch", "signal-to-noise");
    run.finds("rel,fault=gap", "mismatch", "where the reference writes nothing");
}

#[test]
fn floats_under_every_tolerance() {
    no_tolerance_hides_a_fault(&Project::fixture("floats"), "");
}

pub fn every_kind_of_argument(project: &Project, flags: &str) {
    project.test(flags).check(0, &["20 passed"]);
    let wrong = project.test(&format!("--config wrong=1 {flags}"));
    assert_eq!(wrong.statuses(""), ["failed"; 20].join(" "));
    wrong.finds("running_sum", "mismatch", "in call 2 of 3");
    wrong.finds("find:wanted=9", "mismatch", "expected NULL, got &in[0]");
}

#[test]
fn arguments_on_qemu_and_the_host() {
    every_kind_of_argument(&Project::fixture("arguments"), "");
    every_kind_of_argument(&Project::fixture("arguments"), "--platform host");
}

#[test]
fn a_faulty_reference_takes_the_blame() {
    let project = Project::fixture("references");
    let run = project.test("--timeout 2");
    assert_eq!(run.statuses(""), "passed error error error error passed");
    assert_eq!(run.finds("fault=1", "reference", "SIGSEGV")["source"], project.line_of("reference.c", "*nowhere = 1"));
    run.finds("fault=2", "reference", "the reference one_ref is at fault: no result within");
    run.finds("fault=3", "reference", "out[1]");
    run.finds("fault=4", "reference", "exit(0)");
}

/// A platform whose simulator is the real QEMU behind `filter`, which stands between it and `records`.
fn with_filtered_records(filter: &str) -> Project {
    let project = Project::simple();
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = './simulator'\nversion_args = []\n");
    let start = "[ -e records ] || exit 1\nmv records real; mkfifo records\nqemu-system-riscv32 \"$@\" &";
    project.script("simulator", &format!("{start}\n{filter} <records >real\nexit 0"));
    project
}

#[test]
fn a_simulator_that_exits_with_0_passes_nothing_by_it() {
    let silent = with_filtered_records("head -c 0").test("");
    assert_eq!(silent.statuses(""), ["error"; 5].join(" "));
    silent.check(1, &["did not boot", "exit status: 0"]);
    // The greeting has 24 bytes and a right case 176.
    let cut = with_filtered_records("dd bs=1 count=300").test("--no-corners");
    assert_eq!(cut.statuses(""), "passed error passed error passed");
    cut.finds("len=2", "platform", "without this case's result");
    let cut_in_a_corner = with_filtered_records("dd bs=1 count=300").test("--sample 0");
    assert_eq!(cut_in_a_corner.finds("", "platform", "without this case's result")["corner"]["name"], "least");
}

#[test]
fn the_samples_pass() {
    let project = Project::samples();
    let run = project.test("");
    run.check(0, &[]);
    assert!(run.cases("testsets/dsp").iter().filter(|case| case["status"] == "passed").count() >= 1200);
    project.run("test --platform host").check(0, &[]);
}
