//! A finding can be run again, and `--save` makes it a case of its testset.

use super::{RUNS, append, search, sum_project, sum_with};
use crate::support::Project;

const FAULT: &str = "if (len == 7 && x[2] == 12345) total++;";

/// Searches with `--save`, and gives the name of the one file that is saved.
fn save(project: &Project) -> String {
    let run = project.run(&format!("fuzz {RUNS} --save"));
    run.check(1, &["1 finding"]).stdout.lines().find_map(|line| line.strip_prefix("saved ")).unwrap().to_owned()
}

#[test]
fn the_again_line_and_debug_repeat_a_finding_that_is_not_saved() {
    let project = sum_project(FAULT);
    let found = search(&project);
    let again = found.stdout.lines().find_map(|line| line.trim().strip_prefix("again: crosscheck ")).unwrap();
    project.run(again).check(1, &["1 failed"]);
    let id = again.split(' ').find(|word| word.contains("fuzz-input")).unwrap();
    project.run(&format!("debug {id}")).check(1, &["12345"]);
    project.run("test").check(0, &["3 passed"]);
}

#[test]
fn test_replays_a_saved_input_with_a_fresh_expectation() {
    let project = sum_project(FAULT);
    let file = save(&project);
    assert!(project.read(&file).contains("x = \"0, 0, 12345, 4 x 0\""), "{}", project.read(&file));
    project.run("test").check(1, &["3 passed, 1 failed", "len=7,fuzz-input="]);
    project.run("test --rerun-failed").check(1, &["0 passed, 1 failed"]);

    project.write("sum/expected.c", sum_with("expected", FAULT));
    project.run("test --out out").check(0, &["4 passed"]);
    assert_eq!(project.read("out/bench.csv").lines().count(), 4);
    project.run("vectors export --out vectors").check(0, &["wrote 3 cases"]);
}

#[test]
fn a_saved_input_is_replayed_under_the_sanitizer_that_found_it() {
    let project = sum_project("if (len == 9) (void)((const volatile int16_t *)x)[len];");
    save(&project);
    project.run("test").check(1, &["3 passed, 1 failed", "sum/sum.c:5"]);
    project.write("sum/sum.c", sum_with("sum", ""));
    project.run("test").check(0, &["4 passed"]);
}

#[test]
fn a_saved_input_survives_an_editor_and_a_damaged_one_is_an_error() {
    let project = sum_project(FAULT);
    let file = save(&project);
    let saved = project.read(&file);
    project.write(&file, format!("\u{feff}{}", saved.replace('\n', "\r\n\r\n").replace("4 x", "4 X")));
    project.run("test").check(1, &["3 passed, 1 failed"]);

    project.write(&file, saved.replace("4 x 0", "5 x 0"));
    project.run("test").check(1, &["this has 8 values, and the testset asks for 7", &project.line_of(&file, "5 x 0")]);
    project.write(&file, saved.replace("format = 1", "format = 2"));
    project.run("test").check(1, &["format", &file]);
}

#[test]
fn a_saved_input_that_the_testset_rules_out_is_not_replayed() {
    let project = sum_project(FAULT);
    save(&project);
    append(&project, "sum/testset.toml", "where = \"len != 7\"");
    project.run("test").check(0, &["3 passed", "is not replayed"]);
}

#[test]
fn the_next_search_starts_from_the_corpus() {
    let project = sum_project(FAULT);
    search(&project);
    let corpus = project.path("target/crosscheck/qemu/fuzz/corpus");
    assert!(!corpus.exists());
    project.run("fuzz --for 0.5");
    let stored = std::fs::read_dir(&corpus).unwrap().next().unwrap().unwrap().path();
    let runs =
        || serde_json::from_slice::<serde_json::Value>(&std::fs::read(&stored).unwrap()).unwrap()["runs"].as_u64();
    let first = runs();
    project.run("fuzz --for 0.5");
    assert!(runs() > first);
}
