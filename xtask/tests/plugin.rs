//! Rust references. This program is its own plugin: it starts itself as a user starts an xtask.

use std::process::{Command, ExitCode};

use crosscheck::{Call, Error, Plugin};

#[allow(dead_code)]
#[path = "cli/support.rs"]
mod support;

use support::{Outcome, Project};

const AS_PLUGIN: &str = "CROSSCHECK_TEST_AS_PLUGIN";

fn negate(call: &mut Call) -> Result<(), Error> {
    let a: Vec<i64> = call.array("a")?;
    let len: usize = call.scalar("len")?;
    assert_eq!((a.len() % len, call.version()), (0, ""));
    a.chunks(len).try_for_each(|of_call| call.returns(of_call[0] as f64 / 4.0))?;
    call.set("out", a.iter().map(|value| -value))
}

fn plugin() -> Plugin {
    Plugin::new()
        .reference("negate", negate)
        .reference("panics", |_| panic!("on purpose"))
        .reference("silent", |_| Ok(()))
        .reference("endless", |call| call.set("out", std::iter::repeat(0)))
        .reference("too_large", |call| call.set("out", [1u64 << 40]))
        .reference("narrow", |call| call.array::<u8>("a").map(drop))
        .reference("misnamed", |call| call.array::<i32>("b").map(drop))
}

fn test(project: &Project) -> Outcome {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["test", "--format", "json"]).current_dir(project.path("")).env_remove("GITHUB_ACTIONS");
    Outcome::of(command.envs(project.env.clone()).env(AS_PLUGIN, "1"))
}

fn project(reference: &str) -> Project {
    let project = Project::simple();
    project.edit("neg/testset.toml", r#"c = "expected", sources = ["reference.c"]"#, &format!("rust = {reference:?}"));
    project.edit("neg/testset.toml", "[1, 1000]", "[300, 1000]");
    project
}

fn main() -> ExitCode {
    if std::env::var_os(AS_PLUGIN).is_some() {
        return plugin().main();
    }
    if std::env::args().any(|arg| arg == "--list" || arg == "--ignored") {
        return ExitCode::SUCCESS;
    }
    let right = project("negate");
    test(&right).check(0, &["5 passed"]);
    right.run("test").check(1, &["no Rust reference named `negate`", "Plugin::reference", "neg/testset.toml:3"]);

    right.edit("neg/testset.toml", "ops =", "calls = 3\nreturns = { type = \"float\" }\nops =");
    right.edit("neg/testset.toml", "len = \"len\"", "len = \"len\", per_call = true");
    right.edit("neg/kernel.c", "void", "float");
    right.edit("neg/kernel.c", "-a[len];", "-a[len]; return a[0] / 4.0f;");
    test(&right).check(0, &["5 passed"]);
    right.edit("neg/kernel.c", "4.0f", "4");
    test(&right).check(1, &["return: expected"]);

    let wrong = project("negate");
    wrong.edit("neg/kernel.c", "-a[len]", "len == 3 ? 0 : -a[len]");
    assert_eq!(test(&wrong).statuses("neg"), "passed passed passed failed failed");

    let wrong_at_a_corner = project("negate");
    wrong_at_a_corner.edit("neg/kernel.c", "-a[len]", "-a[len] + (a[len] == 512)");
    test(&wrong_at_a_corner).check(1, &["(corner `", "= 512"]);

    test(&project("negat")).check(1, &["did you mean `negate`?"]);
    for (reference, words) in [
        ("panics", "it panicked: on purpose"),
        ("silent", "no result for `out`"),
        ("endless", "too many values for `out`, which has 1"),
        ("too_large", "does not fit int32_t"),
        ("narrow", "does not fit u8"),
        ("misnamed", "no array named `b`"),
    ] {
        let finding = test(&project(reference)).check(1, &["5 errors"]).finds("len=1", "reference", words);
        assert_eq!(finding["source"], "neg/testset.toml:3");
    }
    ExitCode::SUCCESS
}
