//! What a testset can say of its inputs and results beyond a range and a length.

use crate::support::{Outcome, Project};

/// A project with one testset for the function `f`, which `code` defines beside its helpers.
fn project(prototypes: &str, code: &str, testset: &str) -> Project {
    let project = Project::new();
    project.write("k.h", prototypes);
    project.write("k.c", format!("#include <stdlib.h>\n#include \"k.h\"\n{code}\n"));
    project.write("testset.toml", format!("function = 'f'\nsources = ['k.c']\nheaders = ['k.h']\n{testset}"));
    project
}

#[test]
fn the_seed_the_corners_and_a_search_keep_to_what_an_input_must_be() {
    let code =
        "int f(const short *rising, const unsigned char *order, const float *m, int low, int high, int by, int n) {
        for (int i = 0; i < n; i++) {
            int seen = 0;
            for (int k = 0; k < n; k++) seen += order[k] == i;
            if (seen != 1 || (i && rising[i - 1] >= rising[i]) || rising[i] < low - 500) abort();
        }
        if (m[1] != m[2] || m[0] <= 0 || m[0] * m[3] - m[1] * m[2] < 0.05f || high <= low || !by) abort();
        return rising[n - 1] == 1234 && n == 3 ? 1 : 0; }";
    let testset = "reference = 'none'\nsweep = { n = [1, 2, 9] }\nfuzz = { n = [1, 200] }\nargs = [
        { name = 'rising', kind = 'input', len = 'n', range = ['low - 500', 2000], must_be = ['sorted', 'distinct'] },
        { name = 'order', kind = 'input', len = 'n', must_be = 'permutation' },
        { name = 'm', kind = 'input', len = 4, must_be = 'positive_definite' },
        { name = 'low', kind = 'scalar', range = [-50, 50] },
        { name = 'high', kind = 'scalar', range = ['low + 1', 60] },
        { name = 'by', kind = 'scalar', range = [-1, 1], must_be = 'non_zero' },
        { name = 'n', kind = 'scalar', value = 'n' }]\n";
    let prototype = format!("{};", code.split(" {").next().unwrap());
    let project = project(&prototype, code, testset);
    project.run("test").check(0, &["3 passed", "corner runs"]);
    project.run("fuzz --runs 4000").check(0, &[]);
    for (constraint, loosened) in [
        (", must_be = ['sorted', 'distinct']", ", must_be = 'sorted'"),
        (", must_be = 'permutation'", ", range = [0, 'n - 1']"),
        ("'positive_definite'", "'symmetric'"),
        ("'low + 1'", "-50"),
        ("'low - 500'", "-550"),
        (", must_be = 'non_zero'", ""),
    ] {
        let strict = project.read("testset.toml");
        project.edit("testset.toml", constraint, loosened);
        project.run("test").check(1, &["abort()"]);
        project.write("testset.toml", strict);
    }

    // A finding holds the values that the kernel has got.
    project.edit("testset.toml", "reference", "returns = { value = 0 }\nreference");
    let found = project.run("fuzz --runs 30000 --save");
    found.check(1, &[", 1234]"]);
    project.run("test").check(1, &["fuzz-input", "3 passed, 1 failed"]);
}

#[test]
fn constraints_that_cannot_hold_are_refused() {
    for (keys, words) in [
        ("len = 5, range = [0, 3], must_be = 'distinct'", "`distinct` needs a range of at least 5 values"),
        ("len = 5, range = [0, 9], must_be = 'permutation'", "a range of exactly 5 values"),
        ("len = 5, must_be = 'symmetric'", "a square matrix, and this has 5 elements"),
        ("len = 4, range = [1, 9], must_be = 'upper_triangular'", "a range that holds 0"),
        ("must_be = ['sorted', 'descending']", "cannot be both `sorted` and `descending`"),
        ("must_be = 'sortd'", "did you mean `sorted`?"),
        ("value = 1, must_be = 'non_zero'", "this needs random values"),
        ("range = [5, 'k']", "is not a range: it needs two finite ends, the lower first, where `k` is 1"),
        ("range = [0, 'k * k']", "an end may depend on one random scalar"),
        ("len = 'k'", "unknown name `k`"),
        ("rows = 2, cols = 3, stride = 2", "this is 2, and must be at least 3"),
        ("rows = 2, cols = 3, len = 6", "`len` has no meaning for an array of rows"),
    ] {
        let args = format!(
            "args = [{{ name = 'x', kind = 'input', {keys} }}, {{ name = 'k', kind = 'scalar', range = [1, 9] }}]"
        );
        let project = project("void f(const int *x, int k);", "", &format!("reference = 'none'\n{args}"));
        project.run("list").check(1, &[words, "testset.toml:5"]);
    }
}

const STRIDED: &str = "reference = { exact = 'add', inputs = ['a', 'b'] }
sweep = { r = [1, 3], gap = [0, 2] }
args = [
    { name = 'a', kind = 'input', rows = 'r', cols = 4, stride = '4 + gap', range = [-99, 99] },
    { name = 'b', kind = 'input', len = 'r * 4', range = [-99, 99] },
    { name = 'out', kind = 'output', rows = 'r', cols = 4, stride = '4 + gap' },
    { name = 'r', kind = 'scalar', value = 'r' },
    { name = 'stride', kind = 'scalar', value = '4 + gap' },
]";

#[test]
fn the_gaps_between_rows_stay_untouched_and_no_reference_sees_them() {
    let code = "void f(const int *a, const int *b, int *out, int r, int stride)
{ for (int i = 0; i < r; i++) for (int k = 0; k < 4; k++) out[i * stride + k] = a[i * stride + k] + b[i * 4 + k]; }";
    let project = project("void f(const int *a, const int *b, int *out, int r, int stride);", code, STRIDED);
    project.write("model.py", "def compute_result(inputs):\n    return inputs['a'].value + inputs['b'].value\n");
    for reference in ["{ python = 'model.py' }", "{ exact = 'add', inputs = ['a', 'b'] }"] {
        project.edit("testset.toml", "reference =", &format!("reference = {reference} #"));
        project.write("k.c", code);
        project.test("").check(0, &["4 passed"]);
        project.edit("k.c", "a[i * stride", "a[i * 4");
        assert_eq!(project.test("").statuses(""), "passed passed passed failed");
    }
    project.write("k.c", code.replace("{ for", "{ if (r > 2) out[2 * stride - 1] = 0; for"));
    let run = project.test("");
    run.finds("r=3,gap=2", "guard", "out: a write in the gap after row 1, to out[11]");
    assert_eq!(run.statuses(""), "passed passed passed failed");
    let id = run.cases("r=3,gap=2")[0]["id"].as_str().unwrap().to_owned();
    project.run(&format!("debug {id} --out found")).check(1, &[]);
    let script =
        walkdir::WalkDir::new(project.path("found")).into_iter().flatten().find(|file| file.file_name() == "run.sh");
    Outcome::of(project.program("sh").arg(script.unwrap().path())).check(1, &["a write to", "FAILED"]);
}

#[test]
fn only_as_many_elements_as_the_function_returns_are_compared() {
    let code = "int f(const int *x, int *out) { int n = 0; for (int i = 0; i < 8; i++) { out[n] = x[i]; n += x[i] > 0; } return n; }";
    let testset = "reference = { python = 'model.py' }\ntrials = 4\nreturns = {}
args = [{ name = 'x', kind = 'input', len = 8 }, { name = 'out', kind = 'output', len = 8, len_from = 'return' }]";
    let project = project("int f(const int *x, int *out);", code, testset);
    let model = "def compute_result(result_parameter, inputs):
    kept = [x for x in inputs['x'].value if x > 0]
    return kept if result_parameter.name == 'out' else len(kept)\n";
    project.write("model.py", model);
    project.test("").check(0, &["4 passed"]);
    project.edit("k.c", "return n;", "if (n) out[n - 1]--; return n;");
    project.test("").finds("trial=0", "mismatch", "out: 1 of 8");
    project.edit("k.c", "if (n) out[n - 1]--; return n;", "return n - 1;");
    project.test("").finds("trial=0", "mismatch", "return: ");
    project.edit("testset.toml", "returns = {}", "");
    project.run("list").check(1, &["the `len_from` of `out` names no integer that is compared"]);
    project.edit("testset.toml", "'return'", "'returns'");
    project.run("list").check(1, &["did you mean `return`?"]);
}

#[test]
fn complex_products_are_exact_for_integers_too() {
    let code = "void f(const short *a, const short *b, int *out) { for (int i = 0; i < 6; i += 2) {
        out[i] = (a[i] * b[i] - (long long)a[i + 1] * b[i + 1]) >> 2; out[i + 1] = (a[i] * b[i + 1] + (long long)a[i + 1] * b[i]) >> 2; } }";
    let testset = "reference = { exact = 'mul', inputs = ['a', 'b'], complex = true }\nargs = [
        { name = 'a', kind = 'input', len = 6 }, { name = 'b', kind = 'input', len = 6 }, { name = 'out', kind = 'output', len = 6 },
        { name = 'shift', kind = 'fix_point', value = 2, in_function = false }]";
    let project = project("void f(const short *a, const short *b, int *out);", code, testset);
    project.test("").check(0, &["1 passed"]);
    project.edit("k.c", "+ (long long)", "- (long long)");
    project.test("").finds("", "mismatch", "out: 3 of 6");
    project.edit("testset.toml", "len = 6", "len = 5");
    project.run("list").check(1, &["`mul` needs 4 elements in `a`, which has 5"]);
}

#[test]
fn a_round_trip_must_bring_the_input_back() {
    let code = "void f(const float *in, float *out, int n) { for (int i = 0; i < n; i++) out[i] = in[i] + (i ? in[i - 1] : 0); }
void undo(const float *in, float *out, int n, float gain) { float last = 0; for (int i = 0; i < n; i++) { last = in[i] - last; out[i] = gain * last; } }";
    let testset = "reference = { inverse = 'undo', args = ['out', 'back', 'n', 2.0], restores = { back = 'in' }, scale = 2 }
sweep = { n = [1, 6] }
args = [
    { name = 'in', kind = 'input', len = 'n' }, { name = 'out', kind = 'output', len = 'n' }, { name = 'n', kind = 'scalar', value = 'n' },
    { name = 'back', kind = 'output', type = 'float', len = 'n', in_function = false, tolerance = { abs = 1e-5 } }]";
    let prototypes =
        "void f(const float *in, float *out, int n);\nvoid undo(const float *in, float *out, int n, float gain);";
    let project = project(prototypes, code, testset);
    project.test("--sanitizer all").check(0, &["2 passed"]);
    project.edit("k.c", "(i ? in", "(i > 1 ? in");
    project.test("").finds("n=6", "mismatch", "back: 5 of 6");
    project.edit("testset.toml", "'back', 'n', 2.0", "'n', 'back', 2.0");
    project.run("list").check(1, &["the inverse gets `n` where the header has `float *out`"]);
    project.edit("testset.toml", ", 2.0]", "]");
    project.run("list").check(1, &["the inverse gets 3 arguments, and the header declares void undo("]);

    project.write("k.h", "void f(int *x, int key);");
    project.write("k.c", "void f(int *x, int key) { *x ^= key; }");
    let in_place = "function = 'f'\nsources = ['k.c']\nheaders = ['k.h']\nreference = { inverse = 'f', restores = 'x' }
args = [{ name = 'x', kind = 'inplace' }, { name = 'key', kind = 'scalar', value = 5 }]";
    project.write("testset.toml", in_place);
    assert!(!project.run("test").check(0, &["1 passed"]).text.contains("warning"));
    project.edit("k.c", "^=", "|=");
    project.run("test").check(1, &["x: 1 of 1"]);
}

#[test]
fn without_a_reference_only_faults_fail() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "reference =", "reference = 'none' #");
    project.edit("neg/kernel.c", "-a[len]", "7");
    assert!(!project.run("test").check(0, &["5 passed"]).text.contains("warning"));
    project.edit("neg/kernel.c", "out[len] =", "out[len + 1] =");
    project.test("").finds("len=1", "guard", "a write past");
    project.edit("neg/testset.toml", "'none'", "'None'");
    project.run("list").check(1, &["the only other reference is \"none\""]);
}

#[test]
fn a_testset_that_requires_a_missing_file_is_skipped() {
    let project = Project::simple();
    project.add_simple("other");
    project.edit("neg/testset.toml", "ops =", "requires = ['fpu', { file = 'kernel.c' }]\nops =");
    project.run("test").check(0, &["10 passed"]);
    std::fs::remove_file(project.path("neg/kernel.c")).unwrap();
    project.run("test").check(0, &["5 passed, 1 skipped", "requires the file neg/kernel.c, which does not exist"]);
    project.edit("neg/testset.toml", "{ file = 'kernel.c' }", "'kernel.c'");
    project.edit("neg/testset.toml", "sources = [\"kernel.c\"]", "");
    project.run("list").check(1, &["write { file = \"PATH\" }"]);
}

#[test]
fn several_archives_serve_as_one_library() {
    let project = Project::scalar("");
    project.write("triple.c", "int twice(int x);\nint triple(int x) { return twice(x) + x; }");
    project.write("twice.c", "int twice(int x) { return 2 * x + (x == 2); }");
    project.shell("for n in triple twice; do $CC -c $n.c; riscv64-unknown-elf-ar rc $n.a $n.o; done");
    project.run("test --library triple.a").check(1, &["twice"]);
    let again = "--library twice.a --library triple.a";
    project.run(&format!("test {again}")).check(1, &["2 passed, 1 failed", again]);
    project.run("test --rerun-failed").check(1, &["expected 6, got 7"]);
}
