//! `--shard`, `merge`, `ci-matrix`, and annotations.

use crate::support::{KERNEL, Project, timeless};

fn listed(project: &Project, args: &str) -> Vec<String> {
    project.run(&format!("list {args}")).check(0, &[]).stdout.lines().map(str::to_owned).collect()
}

#[test]
fn shards_are_even_and_keep_tests_together() {
    let project = Project::simple();
    for count in [1, 2, 3, 7] {
        let shards: Vec<_> = (1..=count).map(|k| listed(&project, &format!("--shard {k}/{count}"))).collect();
        assert_eq!(shards.concat(), listed(&project, ""));
        assert!(shards.iter().all(|shard| shard.len() <= 5usize.div_ceil(count)));
    }
    // The last of these costs as much as the others together.
    assert_eq!(listed(&project, "--set len=50000,50001,50002,150000 --shard 2/2"), ["neg:riscy:negate:len=150000"]);
    project.add_simple("other");
    project.edit("neg/testset.toml", "to = 5", "to = 50");
    project.edit("other/testset.toml", "to = 5", "to = 54");
    assert_eq!(listed(&project, "--shard 1/2"), listed(&project, "neg"));
    for wrong in ["0/2", "3/2", "1/0", "1", "a/b"] {
        project.run(&format!("list --shard {wrong}")).check(2, &["K from 1 to N"]);
    }
    project.run("test -f none --shard 1/2").check(4, &[]);
}

#[test]
fn merged_shards_equal_the_whole_run() {
    let project = Project::simple();
    for folder in ["broken", "wrong"] {
        project.add_simple(folder);
    }
    project.edit("wrong/kernel.c", "-a[len]", "len == 3 ? 0 : -a[len]");
    project.edit("broken/testset.toml", "ops =", "opps =");
    let known = |pattern: &str| format!("[[known_failures]]\nmatch = \"{pattern}\"\nreason = \"why\"\n");
    project.write("crosscheck.toml", known("neg:.*") + &known("wrong:.*len=[14]"));
    project.run("test --out whole").check(1, &["matches 5 cases, and none failed"]);
    for k in 1..=3 {
        project.run(&format!("test --shard {k}/3 --out {k}"));
    }
    project.run("merge 3 1 2 --out merged").check(1, &["8 passed, 1 failed, 1 known failure; 1 planning issue"]);
    let files = |folder: &str| {
        let read = |name: &str| project.read(&format!("{folder}/{name}"));
        let xml =
            regex::Regex::new(r#"time(stamp)?="[^"]*""#).unwrap().replace_all(&read("junit.xml"), "").into_owned();
        (timeless(serde_json::from_str(&read("report.json")).unwrap()), xml, read("bench.csv"))
    };
    assert_eq!(files("merged"), files("whole"));
}

#[test]
fn merge_refuses_by_name_and_takes_an_empty_shard() {
    let project = Project::simple();
    let run = |args: &str| _ = project.run(&format!("test --max-samples 1 {args}")).check(0, &[]);
    run("--shard 1/2 --out one");
    run("--shard 2/2 --out two");
    project.run("merge one two --out all").check(0, &["1 passed"]);
    project.run("merge one --out none").check(2, &["shard 2/2 is missing"]);
    project.run("merge one two one --out none").check(2, &["shard 1/2 is repeated"]);
    project.run("merge one absent --out none").check(2, &["absent/report.json"]);
    for (args, words) in [
        ("--shard 2/2 --seed 4", "odd has the seed 4, and one has 0"),
        ("--shard 2/2 --platform host", "odd is from the platform host, and one from qemu"),
        ("--shard 2/3", "odd is one of 3 shards"),
        ("--shard 2/2 --set len=9", "odd is from another plan than one"),
        ("--shard 2/2 --config a=1", "another plan"),
        ("", "odd is not a shard"),
    ] {
        run(&format!("{args} --out odd"));
        project.run("merge one odd --out none").check(2, &[words]);
    }
    assert!(!project.path("none").exists());
}

#[test]
fn the_matrix_has_every_platform_and_shard() {
    let project = Project::simple();
    let matrix = project.run("ci-matrix --platform qemu,board --shards 2").check(0, &[]).report();
    assert_eq!(matrix["include"].as_array().unwrap().len(), 4);
    assert_eq!(matrix["include"][2], serde_json::json!({ "platform": "board", "shard": 1, "shards": 2 }));
    project.run("ci-matrix --platform qemo").check(2, &["did you mean `qemu`?"]);
    project.run("ci-matrix --shards 257").check(2, &["at most 256"]);
}

#[test]
fn under_actions_failures_are_annotations_and_output_is_no_command() {
    let mut project = Project::bare();
    project.write("sub, dir/crosscheck.toml", "");
    project.add_simple("sub, dir/neg");
    project.edit("sub, dir/neg/kernel.c", "{ while", "{ int puts(const char *); puts(\"::error::100%\"); len--; while");
    assert!(!project.run("test 'sub, dir'").text.contains("::error file"));
    project
        .env
        .extend([("GITHUB_ACTIONS", "true".into()), ("GITHUB_WORKSPACE", project.path("").display().to_string())]);
    let said = project.run("test 'sub, dir'").check(1, &[]).stdout.clone();
    let token = said.strip_prefix("::stop-commands::").unwrap().lines().next().unwrap();
    let obeyed = said.split_once(&format!("\n::{token}::\n")).unwrap().1;
    let commands: Vec<&str> = obeyed.lines().filter(|line| line.trim().starts_with("::")).collect();
    assert_eq!(commands.len(), 1);
    assert!(
        commands[0]
            .starts_with("::error file=sub%2C dir/neg/testset.toml,line=8,title=negate on qemu%3A 5 cases::FAIL")
    );
    assert!(commands[0].contains("100%25%0A"));
}

#[test]
fn merge_refuses_shards_of_other_sources_devices_or_excuses() {
    let known = "[[known_failures]]\nmatch = 'neg:.*'\nreason = 'why'";
    let suppression = "[[suppressions]]\nkind = 'access'\nfile = '*.c'\nreason = 'why'";
    for (file, added, words) in [
        // Only the first shard builds these two.
        ("neg/kernel.c", "int more;", "another neg/kernel.c"),
        ("neg/own.h", "int more;", "another neg/own.h"),
        ("common/deep.inc", "extern int more;", "another common/deep.inc"),
        ("other/reference.c", "int more;", "another other/reference.c"),
        ("lib/new.c", "int more;", "other sources"),
        ("crosscheck.toml", "devices.riscy.stack_bytes = 8192", "other settings for the device riscy"),
        ("crosscheck.toml", "platforms.qemu.repeats = 1", "other settings for the platform"),
        ("crosscheck.toml", known, "other known failures"),
        ("crosscheck.toml", suppression, "other known failures or suppressions"),
    ] {
        let project = Project::simple();
        project.add_simple("other");
        project.write("crosscheck.toml", "library.sources = ['lib/*.c']\n");
        for name in ["neg/own.h", "common/deep.inc", "lib/old.c"] {
            project.write(name, "");
        }
        project.edit("neg/kernel.c", "void", "#include \"own.h\"\n#include \"../common/deep.inc\"\nvoid");
        project.edit("other/kernel.c", "void", "#include \"../common/deep.inc\"\nvoid");
        project.run("test --shard 1/2 --out one").check(0, &[]);
        project.write(file, std::fs::read_to_string(project.path(file)).unwrap_or_default() + added);
        project.run("test --shard 2/2 --out two").check(0, &[]);
        project.run("merge one two --out all").check(2, &[&format!("two was run with {words}")]);
    }
}

#[test]
fn shards_from_checkouts_in_other_places_and_with_other_line_ends_merge() {
    let [here, there] = [Project::simple(), Project::simple()];
    there.edit("neg/kernel.c", "\n", "\r\n");
    here.run("test --shard 1/2 --out one").check(0, &[]);
    there.run("test --shard 2/2 --out two").check(0, &[]);
    here.copy_in(&there.path("two"), "two");
    assert!(!here.run("merge one two --out all").check(0, &["5 passed"]).text.contains("warning"));
}

#[test]
fn every_testset_gets_an_annotation_before_any_gets_two() {
    let mut project = Project::simple();
    let versions: Vec<String> = (0..12).map(|number| format!("v{number}")).collect();
    project.edit("neg/testset.toml", "ops =", &format!("versions = {versions:?}\nops ="));
    for (file, name, sign) in [("neg/kernel.c", "negate", "a["), ("neg/reference.c", "expected", "-a[")] {
        let version = |version: &String| KERNEL.replace("negate", &format!("{name}_{version}")).replace("-a[", sign);
        project.write(file, versions.iter().map(version).collect::<String>());
    }
    project.add_simple("other");
    project.edit("other/kernel.c", "-a[", "a[");
    project.env.push(("GITHUB_ACTIONS", "true".into()));
    let run = project.run("test --sample 0");
    let commands: Vec<&str> = run.stdout.lines().filter(|line| line.starts_with("::error")).collect();
    assert_eq!(commands.len(), 10);
    assert!(commands[1].contains("file=other/") && commands[9].contains("4 more failures"), "{commands:?}");
}
