//! A test that passes and proves little is warned of, and does not count as a test of its function.

use crate::support::Project;

const SOURCE: &str = "int scale(const int *in, int *out, int n, int mode)
{
    if (mode != 3)
        return -1;
    for (int i = 0; i < n; i++) {
        int value = in[i];
        if (value < 0)
            value /= 3;
        else
            value /= 5;
        out[i] = value;
    }
    return 0;
}
";

fn project(mode: u32, out: &str) -> Project {
    let project = Project::new();
    project.write("crosscheck.toml", "library = { sources = ['k.c'], headers = ['k.h'] }");
    project.write("k.h", "int scale(const int *in, int *out, int n, int mode);");
    project.write("k.c", SOURCE);
    let args = format!(
        "args = [{{ name = 'in', kind = 'input', len = 'n' }}, {{ name = 'out', kind = '{out}', len = 'n' }},
        {{ name = 'n', kind = 'scalar', value = 'n' }}, {{ name = 'mode', kind = 'scalar', value = {mode} }}]"
    );
    let head = "function = 'scale'\nreference = { platform = 'host' }\nsweep = { n = [0, 1, 4, 9] }\nreturns = {}";
    project.write("t/testset.toml", format!("{head}\n{args}"));
    project
}

const COMPARES_NOTHING: &str = "compares nothing that its function has written";

#[test]
fn a_test_that_compares_nothing_written_warns_in_every_run() {
    for (mode, out) in [(2, "output"), (3, "scratch")] {
        let project = project(mode, out);
        for _ in 0..2 {
            project.run("test").check(0, &["4 passed", COMPARES_NOTHING]);
        }
        project.run("check --untested").check(0, &["k.h:1: scale", "does not count", "1 of 1 function"]);
    }
}

#[test]
fn a_test_that_reaches_little_warns_until_it_reaches_more() {
    let project = project(2, "output");
    project.edit("k.c", "return -1", "return n");
    project.run("check --untested").check(0, &["reaches only", "1 of 1 function"]);
    project.run("test").check(0, &["reaches only"]);
    project.edit("t/testset.toml", "value = 2", "value = 3");
    assert!(!project.run("test").check(0, &[]).text.contains("warning"));
    project.run("check --untested").check(0, &["0 of 1 function"]);
}

#[test]
fn a_part_of_a_strong_test_is_not_weak() {
    let project = project(3, "output");
    for flags in ["--set n=0", "--sample 0", "--shard 1/4 --out s/1", "--shard 2/4 --out s/2"] {
        let run = project.run(&format!("test {flags}"));
        assert!(!run.check(0, &[]).text.contains("passes, but"), "{}", run.text);
    }
}

#[test]
fn shards_warn_when_they_are_merged() {
    let project = project(2, "output");
    for shard in 1..=2 {
        project.run(&format!("test --shard {shard}/2 --out s/{shard}")).check(0, &[]);
    }
    project.run("merge s/1 s/2 --out all").check(0, &[COMPARES_NOTHING]);
}

#[test]
fn a_test_of_errors_alone_does_not_warn_and_does_not_count() {
    let project = project(2, "output");
    project.edit("t/testset.toml", "returns = {}", "returns = { error = { when = true, value = -1 } }");
    assert!(!project.run("test").check(0, &["4 passed"]).text.contains("warning"));
    project.run("check --untested").check(0, &["has only cases that its function must refuse", "1 of 1 function"]);
}
