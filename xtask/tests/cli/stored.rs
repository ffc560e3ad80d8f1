//! What users stored with format 1 opens, whole.

use serde_json::Value;

use crate::support::Project;

fn json(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

/// A later release may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().for_each(|(key, value)| assert_holds(&now[key], value)),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then));
        }
        _ => assert_eq!(now, then),
    }
}

#[test]
fn settings_testsets_and_vectors_give_the_same_cases() {
    let project = Project::fixture("stored-v1");
    let now = project.test("").check(1, &[]).report();
    let then = json(&project, "whole/report.json");
    let verdicts = |report: &Value| {
        let verdict = |case: &Value| ["id", "params", "status", "findings"].map(|key| case[key].clone()).to_vec();
        report["cases"].as_array().unwrap().iter().map(verdict).collect::<Value>()
    };
    assert_holds(&verdicts(&now), &verdicts(&then));
    // A seed keeps its meaning.
    project.run("vectors export halve --out again").check(0, &[]);
    for name in ["halve_i16.json", "halve_f32.json"] {
        assert_holds(&json(&project, &format!("again/{name}")), &json(&project, &format!("golden/{name}")));
    }
}

#[test]
fn reports_and_benchmark_files_are_read_whole() {
    let project = Project::fixture("stored-v1");
    project.run("merge shard-1 shard-2 --out merged").check(1, &[]);
    assert_holds(&json(&project, "merged/report.json"), &json(&project, "whole/report.json"));
    assert_eq!(project.read("merged/bench.csv"), project.read("whole/bench.csv"));
    let cases = |name: &str| {
        let text = project.read(name);
        let document = roxmltree::Document::parse(&text).unwrap();
        let case = |node: roxmltree::Node| format!("{:?} {:?}", node.attribute("classname"), node.attribute("name"));
        document.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect::<Vec<_>>()
    };
    assert_eq!(cases("merged/junit.xml"), cases("whole/junit.xml"));
    project.run("report whole --baseline whole/bench.csv").check(0, &[]);
    project.run("bench compare whole/bench.csv merged/bench.csv --fail-above 0").check(0, &["halve_f32"]);
    assert_eq!(project.run("list --rerun-failed --out whole").stdout.lines().count(), 3);
}
