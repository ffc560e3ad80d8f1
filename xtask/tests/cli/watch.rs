//! `watch`

use crate::support::{Project, Running, eventually};

/// Gives what the round after `change` says.
fn after(watch: &Running, change: impl FnOnce()) -> String {
    let before = watch.said().len();
    change();
    eventually(|| watch.said()[before..].contains("watching for changes"));
    watch.said()[before..].to_owned()
}

#[test]
fn only_what_a_file_affects_runs_again_and_the_page_follows() {
    let project = Project::simple();
    project.add_simple("other");
    project.write("common/sign.h", "#define SIGN -\n");
    project.edit("neg/kernel.c", "-a[len]", "SIGN a[len]");
    project.edit("neg/kernel.c", "void", "#include \"../common/sign.h\"\nvoid");
    let watch = Running::start(project.command("watch --serve --port 0"));
    eventually(|| watch.said().contains("watching for changes"));
    assert!(watch.said().contains("in all: 10 passed"));
    let stamp = watch.get("/stamp", "localhost");
    // As an editor saves: whole, and by renaming.
    let save = |name: &str, text: String| {
        project.write(".saving", text);
        std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        std::fs::rename(project.path(".saving"), project.path(name)).unwrap();
    };
    let step = |name: &str, from: &str, to: &str, parts: &[&str]| {
        let said = after(&watch, || save(name, project.read(name).replace(from, to)));
        assert!(parts.iter().all(|part| said.contains(part)), "{parts:?} in {said}");
    };

    project.write("notes.txt", "no test reads this");
    step("common/sign.h", "-", "+", &["running 1 test", "FAIL neg:", "in all: 5 passed, 5 failed"]);
    assert_ne!(watch.get("/stamp", "localhost"), stamp);
    assert!(watch.get("/", "localhost").contains(r#""failed":5"#));
    step("other/reference.c", "while", "whale", &["running 1 test", "in all: 0 passed, 5 failed, 5 errors"]);
    step("other/reference.c", "whale", "while", &["running 1 test", "in all: 5 passed, 5 failed"]);
    step(
        "other/testset.toml",
        "ops =",
        "opps =",
        &["unknown key `opps`", "in all: 0 passed, 5 failed; 1 planning issue"],
    );
    step("other/testset.toml", "opps =", "ops =", &["running 1 test", "in all: 5 passed, 5 failed\n"]);
    step("crosscheck.toml", "", "wrong = 1", &["unknown key `wrong`"]);
    assert!(watch.get("/", "localhost").contains("unknown key `wrong`"));
    step("crosscheck.toml", "wrong = 1", "", &["in all: 5 passed, 5 failed"]);
    step("neg/kernel.c", "SIGN a", "-a", &["running 1 test", "in all: 10 passed"]);

    let third = project.read("other/testset.toml").replace("[\"", "[\"../../other/").replace("to = 5", "to = 2");
    let said = after(&watch, || save("new/folder/testset.toml", third));
    assert!(said.contains("running 1 test") && said.contains("in all: 12 passed"), "{said}");
    let said = after(&watch, || std::fs::rename(project.path("new"), project.path(".gone")).unwrap());
    assert!(said.contains("in all: 10 passed"), "{said}");
    assert!(project.read("target/crosscheck/qemu/report.json").contains(r#""total":10"#));
}

#[test]
fn plain_watch_writes_the_page_and_follows_what_the_tools_read() {
    let project = Project::scalar("sources = ['triple.c']\ninclude = ['include']");
    project.edit("testset.toml", "c = 'expected', sources = ['expected.c']", "python = 'model.py'");
    project.write(
        "model.py",
        "def compute_result(result, inputs):\n    return int(open('factor.txt').read()) * inputs[0].value",
    );
    project.write("factor.txt", "3");
    project.write("include/factor.h", "#define FACTOR 3");
    project.write("triple.c", "#include \"factor.h\"\nint triple(int x) { return FACTOR * x; }");
    let watch = Running::start(project.command("watch"));
    eventually(|| watch.said().contains("watching for changes"));
    let save = |name: &str, text: &str| {
        project.write(".saving", text);
        std::fs::rename(project.path(".saving"), project.path(name)).unwrap();
    };
    assert!(after(&watch, || save("factor.txt", "4")).contains("in all: 0 passed, 3 failed"));
    assert!(project.read("target/crosscheck/qemu/report.html").contains(r#""failed":3"#));
    assert!(after(&watch, || save("factor.h", "#define FACTOR 4")).contains("in all: 3 passed"));
}

#[test]
fn the_served_page_is_never_an_earlier_runs() {
    let project = Project::simple();
    project.run("test").check(0, &[]);
    project.run("report").check(0, &[]);
    project.edit("neg/kernel.c", "{ while", "{ while (*(volatile uint32_t *)&len); while");
    let watch = Running::start(project.command("watch --serve --port 0 --timeout 500"));
    assert!(watch.get("/", "localhost").contains("There is no page yet"));
    assert!(watch.get("/stamp", "localhost").ends_with(" running"));
}
