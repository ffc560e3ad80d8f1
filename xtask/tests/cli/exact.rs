//! Exact references, and the margins of tolerances.

use crate::support::{Project, repository};

/// The kernel, its reference, and the lengths of `b` and the result.
const OPERATIONS: &[(&str, &str, &str, &str)] = &[
    ("sum", "'sum', inputs = ['a']", "n", "1"),
    ("mean", "'mean', inputs = ['a']", "n", "1"),
    ("power", "'power', inputs = ['a']", "n", "1"),
    ("dot", "'dot', inputs = ['a', 'b']", "n", "1"),
    ("add", "'add', inputs = ['a', 'b']", "n", "n"),
    ("sub", "'sub', inputs = ['a', 'b']", "n", "n"),
    ("mul", "'mul', inputs = ['a', 'b']", "n", "n"),
    ("scale", "'scale', inputs = ['a', 'k']", "n", "n"),
    ("matmul", "'matmul', inputs = ['a', 'b'], shape = [1, 'n', 2]", "2 * n", "2"),
    ("transposed", "'matmul', inputs = ['a', 'b'], shape = [1, 'n', 2], transpose_b = true", "2 * n", "2"),
    ("conv", "'conv', inputs = ['a', 'b']", "3", "n + 2"),
    ("correlate", "'correlate', inputs = ['a', 'b']", "3", "n + 2"),
    ("valid", "'conv', inputs = ['a', 'b'], mode = 'valid'", "3", "n - 2"),
];

fn operations() -> Project {
    let project = Project::new();
    project.copy_in(&repository().join("xtask/tests/fixtures/operations.c"), "operations.c");
    project.write("crosscheck.toml", "devices = ['riscy', 'ibex']\nlibrary.sources = ['operations.c']");
    for (name, reference, b, c) in OPERATIONS {
        let data = "type = 'var_type', range = ['config.low', 999], special = 'config.special'";
        let testset = format!(
            "function = '{name}'\nversions = ['i16', 'q16', 'f32', 'f64']\nreference = {{ exact = {reference} }}
            trials = 'config.trials'\nsweep.n = [3, 10]\nargs = [
                {{ name = 'a', kind = 'input', len = 'n', {data} }},
                {{ name = 'b', kind = 'input', len = '{b}', {data} }},
                {{ name = 'k', kind = 'scalar', {data} }},
                {{ name = 'n', kind = 'scalar', type = 'int', value = 'n' }},
                {{ name = 'c', kind = 'output', type = 'ret_type', len = '{c}' }},
                {{ name = 'shift', kind = 'fix_point', value = 3 }},
            ]"
        );
        project.write(&format!("{name}.testset.toml"), testset);
    }
    project
}

fn config(wrong: u8, low: i32, special: bool, trials: u32) -> String {
    format!("--config wrong={wrong} --config low={low} --config special={special} --config trials={trials}")
}

#[test]
fn every_operation_passes_a_right_kernel_and_fails_a_wrong_one() {
    let project = operations();
    project.run(&format!("test {}", config(0, 1, false, 1))).check(0, &["208 passed"]);
    project.run(&format!("test {}", config(1, 1, false, 1))).check(1, &["0 passed, 208 failed", "ulp outside ["]);
    project.run(&format!("test -f _f {}", config(0, -999, true, 30))).check(0, &["3120 passed"]);
}

#[test]
fn an_operation_that_does_not_fit_is_a_planning_issue() {
    let project = operations();
    for (from, to, words) in [
        ("len = '2 * n'", "len = 'n + 1'", "needs 6 elements in `b`, which has 4"),
        ("len = '2' ", "len = '5' ", "gives 2 elements, and `c` has 5"),
        ("['a', 'b']", "['a', 'k']", "`k` is not an input array"),
        ("['a', 'b']", "['a']", "takes 2 in `inputs`"),
        ("['a', 'b']", "['a', 'bb']", "there is no argument `bb`"),
        ("type = 'ret_type'", "type = 'float'", "must both be integers, or floats of one type"),
        ("shape", "rounding = 'up', shape", "unknown choice `up`"),
        ("shape", "mode = 'valid', shape", "`mode` has no meaning for `matmul`"),
    ] {
        project.edit("matmul.testset.toml", from, to);
        project
            .run(&format!("list matmul.testset.toml {}", config(0, 1, false, 1)))
            .check(1, &[words, "matmul.testset.toml:3"]);
        project.edit("matmul.testset.toml", to, from);
    }
}

#[test]
fn a_sum_in_another_order_is_told_apart() {
    let project = Project::new();
    project.write("sum.c", "float sum(const float *x) { float s = 0; for (int i = 65; i--;) s += x[i]; return s; }");
    project.write(
        "testset.toml",
        "function = 'sum'\nsources = ['sum.c']\nreference = { exact = 'sum', inputs = ['x'] }\nreturns.type = 'float'
        args = [{ name = 'x', kind = 'input', type = 'float', len = 65, value = '1 if i == 64 else 5.9e-8' }]",
    );
    project.run("test").check(1, &["any_order"]);
    project.edit("testset.toml", "['x']", "['x'], standard = 'any_order'");
    project.run("test").check(0, &[]);
}

#[test]
fn margins_are_reported_and_a_useless_tolerance_is_a_warning() {
    let project = Project::simple();
    project.edit("neg/kernel.c", "-a[", "3 - a[");
    project.edit("neg/testset.toml", "\"output\",", "\"output\", tolerance.abs = 4,");
    project.edit("neg/testset.toml", "[1, 1000]", "[10, 1000]");
    let run = project.test("");
    assert_eq!(run.check(0, &[]).cases("")[0]["margins"].to_string(), r#"[{"arg":"out","error":3.0,"allowed":4.0}]"#);
    assert!(!run.text.contains("all-zero"));
    project.edit("neg/testset.toml", "abs = 4", "abs = 1000");
    project.run("test").check(0, &["`out` is so wide that an all-zero output would have passed 5 cases"]);
}

#[test]
fn an_input_holds_what_an_alias_has_loaded_for_the_call() {
    let project = Project::new();
    let testset = "function = 'twice'\nsources = ['twice.c']\ncalls = 3
        reference = { exact = 'add', inputs = ['src', 'src'] }
        sweep = { start = [0, 2], len = [1, 4, 9] }
        args = [
            { name = 'src', kind = 'input', type = 'short', len = 4, offset = 1 },
            { name = 'dst', kind = 'output', type = 'short', len = 4 },
            { name = 'part', kind = 'input', type = 'short', len = 'len', offset = 'start', alias = 'src', per_call = true },
        ]";
    project.write("testset.toml", testset);
    let kernel = "void twice(const short *src, short *dst, const short *part) {
        for (int i = 0; i < 4; i++) dst[i] = 2 * src[i];
    }";
    project.write("twice.c", kernel);
    project.run("test").check(0, &["6 passed"]);
    project.edit("twice.c", "for (", "static int calls; if (calls++ % 3 == 0) for (");
    project.run("test").check(1, &["in call 2 of 3"]);
}
