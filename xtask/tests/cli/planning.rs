//! Settings, testsets and selection.

use crate::support::{Outcome, Project, TESTSET};

#[test]
fn a_broken_testset_is_an_issue_with_its_line_and_the_others_run() {
    let broken = [
        ("ops =", "opps =", 4, "did you mean `ops`?"),
        ("ops = \"len\"", "ops = \"lenn\"", 4, "unknown name `lenn`"),
        ("ops = \"len\"", "ops = ", 4, "string"),
        ("ops =", "format = 2\nops =", 4, "format 2"),
        ("kind = \"output\"", "kind = \"scratch\"", 1, "checks nothing"),
        ("range = [1, 1000]", "value = 2147483648", 7, "does not fit int32_t"),
        ("range = [1, 1000]", "value = [1, 2, 3, 4, 5, 6]", 7, "6 values"),
        ("len = \"len\" }", "len = \"len / 7\" }", 8, "not a whole number"),
        ("len = \"len\" }", "len = 20000, use_l1 = true }", 8, "bytes of L1"),
        ("len = \"len\" }", "len = 1000000000 }", 8, "limit"),
        ("type = \"uint32_t\"", "type = \"long double\"", 9, "long double"),
        ("to = 5", "to = 1000000000000", 1, "limit of 2000000 cases"),
        ("kernel.c", "kernal.c", 2, "no file matches"),
    ];
    let project = Project::simple();
    for (number, (from, to, _, _)) in broken.iter().enumerate() {
        project.add_simple(&format!("bad{number:02}"));
        project.edit(&format!("bad{number:02}/testset.toml"), from, to);
    }
    let run = project.test("");
    let issues =
        run.check(1, &["5 cases on qemu, seed 0: 5 passed; 13 planning issues"]).report()["planning_issues"].clone();
    for (number, (_, _, line, words)) in broken.iter().enumerate() {
        assert_eq!(issues[number]["source"], format!("bad{number:02}/testset.toml:{line}"), "{}", issues[number]);
        assert!(issues[number]["message"].as_str().unwrap().contains(words), "{}", issues[number]);
    }
    assert_eq!(project.read("target/crosscheck/qemu/junit.xml").matches("<testcase ").count(), 18);
}

#[test]
fn flags_select_cases() {
    let project = Project::simple();
    let lens = |flags: &str| {
        project
            .run(&format!("list {flags}"))
            .check(0, &[])
            .stdout
            .replace("neg:riscy:negate:len=", "")
            .replace('\n', " ")
    };
    assert_eq!(lens(""), "1 2 3 4 5 ");
    assert_eq!(lens("--sample 1 -f ^neg -d riscy"), "2 ");
    assert_eq!(lens("--max-samples 3"), "1 3 5 ");
    assert_eq!(lens("--set len=9,20..21"), "9 20 21 ");
    assert_eq!(lens("--case neg:riscy:negate:len=77 --case neg:riscy:negate:len=2"), "2 77 ");
    project.run("test -d ibex").check(4, &[]);
    project.run("list --set lem=1").check(2, &["did you mean `len`?"]);
    project.run("list --case neg:riscy:other:len=1").check(2, &["no such test"]);
}

#[test]
fn versions_and_conditional_sweeps_shape_the_ids() {
    let project = Project::simple();
    let sweep = "versions = { riscy = ['i32', 'q32'], ibex = ['i32'] }\ntrials = 2\nsweep = { shift = { values = [4], when = 'fixed' }, len = [3] }";
    project.edit("neg/testset.toml", "sweep = { len = { from = 1, to = 5 } }", sweep);
    let ids = ["riscy:negate_i32:len=3", "riscy:negate_q32:shift=4,len=3", "ibex:negate_i32:len=3"];
    assert_eq!(project.run("list").stdout, ids.map(|id| format!("neg:{id},trial=0\nneg:{id},trial=1\n")).concat());
}

#[test]
fn the_project_may_be_a_cargo_workspace_or_absent() {
    let project = Project::bare();
    project.add_simple("tests/neg");
    project.add_simple("tests/other");
    project.run("list tests/neg --sample 0").check(0, &["neg:riscy:negate:len=1"]);
    let settings = "[workspace]\n[workspace.metadata.crosscheck.devices]\ndefault = ['mine']\nmine = { extends = 'ibex', march = 'rv32im' }";
    project.write("Cargo.toml", settings);
    let run = Outcome::of(project.command("test --format json").current_dir(project.path("tests/neg")));
    assert_eq!(run.check(0, &["5 cases", "-march=rv32im\""]).cases("tests/neg:mine:negate").len(), 5);
    project.write("crosscheck.toml", "\nplatfrom = 'qemu'");
    project.run("list").check(2, &["crosscheck.toml:2", "did you mean `platform`?"]);
}

#[test]
fn files_may_have_a_bom_and_crlf() {
    let project = Project::simple();
    project.write("neg/testset.toml", format!("\u{feff}{}", TESTSET.replace('\n', "\r\n")));
    project.write("crosscheck.toml", "\u{feff}platform = 'host'\r\n");
    project.run("test").check(0, &["5 cases on host"]);
}

#[test]
fn the_platform_comes_from_the_flag_then_the_environment() {
    let mut project = Project::simple();
    project.env.push(("PULP_CURRENT_CONFIG_ARGS", "a=b platform=third".into()));
    project.run("list").check(2, &["unknown platform `third`"]);
    project.env.push(("TEST_PLATFORM", "second".into()));
    project.run("list").check(2, &["unknown platform `second`"]);
    project.run("list --platform first").check(2, &["unknown platform `first`"]);
}

#[test]
fn what_is_lacking_gives_a_skip() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "requires = ['fpu']\ndevices = ['riscy', 'ibex']\nops =");
    let run = project.test("");
    assert_eq!(run.check(0, &["5 passed, 5 skipped"]).cases("ibex")[0]["skip"]["reason"], "requires");
    project.run("test -d ibex").check(4, &["requires fpu"]);
}
