//! Each kernel here passes `test`, and is wrong for some input that its testset does not list.

use super::{RUNS, append, search, sum_project, sum_with};
use crate::support::{Project, timeless};

#[test]
fn a_right_kernel_passes_and_nothing_is_written_beside_it() {
    let project = sum_project("");
    search(&project).check(0, &["3000 runs", "a second", "coverage:", "0 findings"]);
    assert_eq!(std::fs::read_dir(project.path("sum")).unwrap().count(), 3);
}

#[test]
fn sizes_between_and_above_the_listed_ones() {
    let between = search(&sum_project("if (len > 6 && len < 9) total++;"));
    between.check(1, &["len=7", "len = 7 is not in the sweep", r#"add under [fuzz]: len = "listed""#, "1 finding"]);
    let above = search(&sum_project("if (len > 300) total++;"));
    above.check(1, &["len = 301 lies above the sweep", "add under [fuzz]: len = { to = 12 }"]);
}

#[test]
fn an_overflow_that_needs_many_extreme_values() {
    let run = search(&sum_project("if (total < -(1 << 24)) total = 0;"));
    run.check(1, &["lies above the sweep", " x -32768"]);
}

#[test]
fn two_exact_values() {
    let project = Project::new();
    let testset = r#"function = "mix"
sources = ["mix.c"]
reference = { c = "expected", sources = ["mix.c"] }
args = [{ name = "a", kind = "scalar", type = "uint32_t" }, { name = "b", kind = "scalar", type = "uint32_t" }]
returns = { type = "uint32_t" }"#;
    project.write("testset.toml", testset);
    project.write(
        "mix.c",
        "#include <stdint.h>
uint32_t mix(uint32_t a, uint32_t b) { return a == 0x5A17C3E9 && b == 0x0BADF00D ? 0 : a ^ b; }
uint32_t expected(uint32_t a, uint32_t b) { return a ^ b; }",
    );
    search(&project).check(1, &["a = 1511506921, b = 195948557"]);
}

#[test]
fn an_offset() {
    let run = search(&sum_project("if ((uintptr_t)x % 16 == 6) total++;"));
    run.check(1, &["`x` is moved by an offset of 3 elements", "add to `x`: align = 16"]);
}

#[test]
fn a_static_that_a_second_call_sees() {
    let project = sum_project("static int calls; total += calls++;");
    search(&project).check(1, &["the call is made twice", "repeat = false"]);
    project.write("sum/expected.c", sum_with("expected", "static int calls; total += calls++;"));
    search(&project).check(0, &["0 findings"]);
}

#[test]
fn memory_errors_and_undefined_operations_unless_suppressed() {
    let project = sum_project("if (len == 9) (void)((const volatile int16_t *)x)[len];");
    search(&project).check(1, &["len=9", &project.line_of("sum/sum.c", "len == 9")]);
    project.write("crosscheck.toml", "[[suppressions]]\nkind = \"access\"\nfunction = \"sum\"\nreason = \"padded\"\n");
    search(&project).check(0, &["0 findings"]);

    let shifts = sum_project("volatile int unused = 1 << (len < 100 ? len : 0); (void)unused;");
    search(&shifts).check(1, &["shift", "sum/sum.c:5"]);
}

#[test]
fn a_hang_and_a_trap_are_two_findings() {
    // After the first of these, the search seldom leaves the sweep, so each fault has many sizes.
    let faults = "if (len > 5 && len < 12) for (;;) __asm__ volatile(\"\"); if (len > 12) __builtin_trap();";
    let project = sum_project(faults);
    let run = project.run(&format!("fuzz {RUNS} --timeout 2 --format json"));
    run.check(1, &["2 findings"]);
    run.finds("len=6", "timeout", "");
    run.finds("len=13", "trap", "");
}

#[test]
fn an_input_that_the_reference_rejects_is_discarded() {
    let project = sum_project("if (len == 7) total++;");
    project.write("sum/expected.c", sum_with("expected", "if (len == 7) __builtin_trap();"));
    search(&project).check(0, &["references have rejected the inputs of", "0 findings"]);
}

#[test]
fn a_number_of_runs_repeats_exactly_with_any_number_of_jobs() {
    let project = sum_project("if (len > 20 && x[3] > 30000 && x[17] < -100) total++;");
    let report =
        |flags: &str| timeless(project.run(&format!("fuzz {RUNS} --format json {flags}")).check(1, &[]).report());
    assert_eq!(report("--seed 5 -j 1")["cases"], report("--seed 5 -j 2")["cases"]);
}

#[test]
fn a_function_with_few_inputs_is_tried_on_all() {
    let project = Project::new();
    let testset = r#"function = "f"
sources = ["f.c"]
reference = { c = "expected", sources = ["f.c"] }
args = [{ name = "a", kind = "scalar", type = "int8_t" }, { name = "b", kind = "scalar", type = "int", range = [0, 9] }]
returns = { type = "int" }"#;
    project.write("testset.toml", testset);
    let kernel = "int f(signed char a, int b) { return a * b; }\nint expected(signed char a, int b) { return a * b; }";
    project.write("f.c", kernel);
    project.run("fuzz").check(0, &["was tried on all of its 2560 inputs"]);
    project
        .write("f.c", kernel.replacen("a * b", "a * b + ((a * 37 + b * 1009) * 7919 == (-93 * 37 + 7063) * 7919)", 1));
    project.run("fuzz").check(1, &["a = -93, b = 7"]);
}

#[test]
fn floats_without_a_range_may_be_special() {
    let project = Project::new();
    let testset = r#"function = "larger"
sources = ["f.c"]
reference = { c = "expected", sources = ["f.c"] }
args = [{ name = "a", kind = "scalar", type = "float" }, { name = "b", kind = "scalar", type = "float" }]
returns = { type = "float" }"#;
    project.write("testset.toml", testset);
    let expected = "float expected(float a, float b) { return a > b ? a : b; }";
    project
        .write("f.c", format!("float larger(float a, float b) {{ return a > b && a < 1e30f ? a : b; }}\n{expected}"));
    search(&project).check(1, &["`a` holds", "add to `a`: range = [-1, 1]"]);
    project.edit("testset.toml", r#""a", kind"#, r#""a", range = [-1, 1], kind"#);
    search(&project).check(0, &["0 findings"]);
}

#[test]
fn exact_references_and_oracles_judge_a_search() {
    let project = Project::simple();
    let reference = r#"{ c = "expected", sources = ["reference.c"] }"#;
    project.edit("neg/kernel.c", "{ while", "{ if (len == 9) len--; while");
    project.edit("neg/testset.toml", reference, r#"{ platform = "host" }"#);
    search(&project).check(0, &["0 findings"]);
    project.edit("neg/kernel.c", "if (len == 9) len--;", "\n#ifdef __riscv\nif (len == 9) len--;\n#endif\n");
    search(&project).check(1, &["len=9"]);

    project.edit("neg/testset.toml", r#"{ platform = "host" }"#, r#"{ exact = "add", inputs = ["a", "a"] }"#);
    project.edit("neg/kernel.c", "-a[len]", "2 * a[len]");
    search(&project).check(1, &["len=9"]);
}

#[test]
fn a_testset_in_python() {
    let project = Project::new();
    project.write("crosscheck.toml", "[library]\nsources = ['twice.c']\n");
    let kernel = "#include <stdint.h>
void twice_i32(const int32_t *a, uint32_t len, int32_t *out) { for (uint32_t k = 0; k < len; k++) out[k] = 2 * a[k] + (len == 7); }";
    project.write("twice.c", kernel);
    let testset = "from pulp_dsp_test import *
function_name = 'twice'
variables = [SweepVariable('len', [1, 5, 12])]
arguments = [ArrayArgument('a', 'var_type', 'len', (-100, 100)), Argument('n', 'uint32_t', 'len'), OutputArgument('out', 'ret_type', 'len')]
implemented = {'riscy': {'i32': True}}
TestConfig = c = generate_test(function_name, arguments, variables, implemented)
";
    project.write("twice/testset.cfg", testset);
    project.write(
        "twice/gen_stimuli.py",
        "def compute_result(result_parameter, inputs, env, fix_point):\n    return 2 * inputs['a'].value\n",
    );
    project.run("test").check(0, &[]);
    project.run("fuzz --runs 400").check(1, &["len=7", r#"fuzz = {"len": "listed"}"#]);
    append(&project, "twice/testset.cfg", r#"fuzz = {"len": "listed"}"#);
    project.run("fuzz --runs 400").check(0, &["0 findings"]);
}

#[test]
fn the_host_can_be_searched_too() {
    let project = sum_project("if (len == 7) total++;");
    project.run(&format!("fuzz {RUNS} --platform host")).check(1, &["len=7"]);
}

#[test]
fn many_like_findings_are_one_block_on_the_terminal() {
    let read = "if (len == 9) (void)((const volatile int16_t *)x)[len];\n";
    let run = search(&sum_project(&read.repeat(11)));
    run.check(1, &["and alike at 10 more lines of that file", "findings by kind: 11 access", "11 findings"]);
    assert_eq!(run.text.matches("again:").count(), 1);
}

#[test]
fn two_sizes_that_can_only_grow_together() {
    let project = Project::new();
    let testset = r#"function = "valid"
sources = ["f.c"]
reference = { exact = "conv", inputs = ["a", "b"], mode = "valid" }
where = "m <= n"
sweep = { n = [4, 9, 20], m = [1, 3, 9] }
args = [
    { name = "a", kind = "input", type = "short", len = "n" },
    { name = "n", kind = "scalar", type = "int", value = "n" },
    { name = "b", kind = "input", type = "short", len = "m" },
    { name = "m", kind = "scalar", type = "int", value = "m" },
    { name = "y", kind = "output", type = "int", len = "n - m + 1" },
]"#;
    project.write("testset.toml", testset);
    let kernel = "void valid(const short *a, int n, const short *b, int m, int *y) {
    for (int i = 0; i <= n - m; i++) {
        unsigned sum = 0;
        for (int j = 0; j < (unsigned char)m; j++) sum += a[i + j] * b[m - 1 - j];
        y[i] = sum;
    }
}";
    project.write("f.c", kernel);
    project.run("fuzz --runs 8000").check(1, &["m=256"]);
}

#[test]
fn an_error_on_ordinary_floats_is_not_excused_at_a_size_that_is_not_listed() {
    let project = Project::new();
    let testset = r#"function = "mean"
sources = ["f.c"]
reference = { c = "expected", sources = ["f.c"] }
sweep = { len = [1, 7, 16] }
args = [
    { name = "x", kind = "input", type = "float", len = "len", range = [0, 1] },
    { name = "len", kind = "scalar", type = "int", value = "len" },
]
returns = { type = "float", tolerance = { rel = 1e-6 } }"#;
    project.write("testset.toml", testset);
    let kernel = "float NAME(const float *x, int len) {
    SUM sum = 0;
    for (int k = 0; k < len; k++) sum += x[k];
    return sum / len;
}
";
    let mean = kernel.replace("NAME", "mean").replace("SUM", "float");
    let expected = kernel.replace("NAME", "expected").replace("SUM", "double");
    project.write("f.c", mean.clone() + &expected);
    search(&project).check(0, &["0 findings"]);
    project.write("f.c", mean.replace("sum / len", "sum / len * (len > 20 ? 1.005f : 1)") + &expected);
    project.run(&format!("fuzz {RUNS} --save")).check(1, &["len = 21 lies above the sweep"]);
    project.run("test --seed 9").check(1, &["3 passed, 1 failed"]);
}
