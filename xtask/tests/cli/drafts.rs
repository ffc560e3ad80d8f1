//! `new` measures a function, and `new --all` a whole library.

use crate::support::{Outcome, Project};

/// A project whose library has these definitions, and a header that has `types` and declares the functions.
fn library(types: &str, definitions: &[&str]) -> Project {
    let project = Project::bare();
    let prototypes: String =
        definitions.iter().map(|code| format!("{};\n", code.split(" {").next().unwrap())).collect();
    project.write("include/lib.h", format!("#include <stdint.h>\n{types}\n{prototypes}"));
    project.write("src/lib.c", format!("#include <math.h>\n#include \"lib.h\"\n{}\n", definitions.join("\n")));
    project.run("init").check(0, &[]);
    project
}

#[track_caller]
fn check_draft(project: &Project, function: &str, parts: &[&str]) {
    let draft = project.read(&format!("tests/{function}/testset.toml"));
    for part in parts {
        assert!(draft.contains(part), "no {part:?} in\n{draft}");
    }
}

/// The table's row for a function, with single spaces.
fn row(run: &Outcome, function: &str) -> String {
    let line = run.stdout.lines().find(|line| line.starts_with(&format!("{function} "))).expect(&run.text);
    Vec::from_iter(line.split_whitespace().skip(1)).join(" ")
}

#[test]
fn lengths_directions_and_references_are_measured_and_not_read_from_names() {
    let project = library(
        "",
        &[
            "void conv(int16_t *x, int p, int16_t *y, int q, int32_t *z) {
                for (int i = 0; i < p + q - 1; i++) { uint32_t sum = 0;
                    for (int k = 0; k < p; k++) if (i - k >= 0 && i - k < q) sum += x[k] * y[i - k];
                    z[i] = sum; } }",
            "void swap_parts(float *len, int data) { for (int i = 0; i < 2 * data; i += 2) {
                float kept = len[i]; len[i] = len[i + 1]; len[i + 1] = kept; } }",
            "void offset(const uint8_t *in, uint8_t amount, uint8_t *out, int n) { while (n--) out[n] = in[n] + amount; }",
            "void fill(int32_t *out, int rows, int cols, int stride) {
                for (int r = 0; r < rows; r++) for (int c = 0; c < cols; c++) out[r * stride + c] = r - c; }",
            "void logs(const float *in, float *out, int n) { while (n--) out[n] = logf(in[n]); }",
            "void pick(const int32_t *at, const float *table, float *out, int n) { while (n--) out[n] = table[at[n]]; }",
            "int is_sorted(const int16_t *x, int n) { for (int i = 1; i < n; i++) if (x[i] < x[i - 1]) return i; return 0; }",
            "int first_over(const int16_t *x, int n, int16_t top) { int i = 0; while (i < n && x[i] <= top) i++; return i; }",
            "float end(const float *table, int last, float x, float y) { return x < y ? table[0] : table[last - 1]; }",
            "float other_end(const float *table, int last, float x, float y) { return x < y ? table[last - 1] : table[0]; }",
        ],
    );
    let run = project.run("new --all");
    run.check(0, &["10 untested functions: 9 ready, 1 needs review, 0 not possible", "wrote 10 testsets"]);
    assert!(row(&run, "pick").contains("the draft gives `at` only values up to 3"));
    // Random data ends these loops early.
    for function in ["is_sorted", "first_over"] {
        check_draft(&project, function, &["\"input\"\nlen = \"n\""]);
    }
    // A size that only some data depends on is still a size.
    for function in ["end", "other_end"] {
        check_draft(&project, function, &["len = \"last\""]);
    }
    assert_eq!(row(&run, "conv"), "ready 100% has an exact reference");
    check_draft(&project, "conv", &["exact = \"conv\"", "\"input\"\nlen = \"q\"", "\"output\"\nlen = \"p + q - 1\""]);
    check_draft(&project, "swap_parts", &["kind = \"inplace\"\nlen = \"2 * data\""]);
    check_draft(&project, "offset", &["# uint8_t amount\nkind = \"scalar\"\n\n", "platform = \"host\""]);
    check_draft(
        &project,
        "fill",
        &["where = \"cols <= stride\"", "rows = \"rows\"\ncols = \"cols\"\nstride = \"stride\""],
    );
    check_draft(&project, "logs", &["range = [0.1, 1.0]"]);
    check_draft(&project, "pick", &["range = [0, 3]", "len = 4"]);
    project.run("test --sanitizer access").check(0, &[]);

    // A draft holds its function to what was measured.
    project.edit("src/lib.c", "i - k >= 0", "i - k > 0");
    project.edit("src/lib.c", "i < 2 * data", "i <= 2 * data");
    project.edit("src/lib.c", "c < cols", "c <= cols");
    let run = project.test("");
    run.finds("conv:p=3,q=7", "mismatch", "z: ");
    assert!(!run.statuses("swap_parts").contains("passed") && !run.statuses("fill").contains("passed"));
}

const TYPES: &str = "typedef enum { LIB_OK, LIB_ERROR } status;
typedef enum { UP, DOWN } way;
typedef struct { uint16_t rows, cols; float *data; } matrix;
typedef struct { int len; const int16_t *window; } plan;";

#[test]
fn structs_get_their_initialisers_and_the_sizes_that_are_accepted() {
    let project = library(
        TYPES,
        &[
            "status product(const matrix *a, const matrix *b, matrix *c) {
                if (a->cols != b->rows || c->rows != a->rows || c->cols != b->cols) return LIB_ERROR;
                for (int i = 0; i < c->rows * c->cols; i++) {
                    float sum = 0;
                    for (int k = 0; k < a->cols; k++)
                        sum += a->data[i / c->cols * a->cols + k] * b->data[k * b->cols + i % c->cols];
                    c->data[i] = sum; }
                return LIB_OK; }",
            "status plan_init(plan *p, int len, const int16_t *window) {
                *p = (plan){ len, window };
                return len >= 16 && !(len & (len - 1)) ? LIB_OK : LIB_ERROR; }",
            "void plan_run(const plan *p, way to, int16_t *x) {
                for (int i = 0; i < p->len; i++) x[i] ^= p->window[(to == UP ? i : p->len - 1 - i) / 2]; }",
            "status part(const int8_t *x, int len, int first, int8_t *out) {
                if (first >= len) return LIB_ERROR;
                for (int i = first; i < len; i++) out[i - first] = x[i];
                return LIB_OK; }",
        ],
    );
    project.run("new --all").check(0, &["0 not possible"]);
    let ties = ["rows = \"a_cols\"\ncols = \"b_cols\"", "exact = \"matmul\"", "value = \"LIB_OK\""];
    check_draft(&project, "product", &ties);
    let accepted = ["init = \"plan_init\"", "len = [16, 32, 64, 128, 512]", "to = [\"UP\", \"DOWN\"]", "\"len // 2\""];
    check_draft(&project, "plan_run", &accepted);
    check_draft(&project, "part", &["where = \"first <= len - 1\"", "len = \"len - first\""]);
    assert!(!project.run("test").check(0, &[]).text.contains("warning"));
    project.run("fuzz -f 'product|plan_run' --runs 500").check(0, &["0 findings"]);
}

#[test]
fn arrays_may_have_several_dimensions_and_a_typedef() {
    let project = library(
        "typedef float row[3];
typedef union { row raw; struct { float x, y, z; }; } vector;
typedef union { row raw[2]; vector rows[2]; } matrix;",
        &[
            "float trace(const float m[3][3]) { return m[0][0] + m[1][1] + m[2][2]; }",
            "void fill(row *out, int n) { for (int i = 0; i < 3 * n; i++) out[i / 3][i % 3] = i; }",
            "matrix stack(vector a, vector b) { return (matrix){ .rows = { a, b } }; }",
        ],
    );
    project.run("new --all").check(0, &["3 ready"]);
    check_draft(&project, "trace", &["\"input\"\nlen = 9"]);
    check_draft(&project, "fill", &["\"output\"\nlen = \"3 * n\""]);
    let run = project.run("test");
    assert!(!run.check(0, &[]).text.contains("warning"), "{}", run.text);
    project.edit("src/lib.c", "{ a, b }", "{ a, sizeof(long) == 4 ? a : b }");
    project.run("test").check(1, &["return.raw: 3 of 6 elements"]);
    // Rows may be given as numbers of another type.
    project.edit("tests/fill/testset.toml", "kind = \"output\"", "kind = \"output\"\ntype = \"uint32_t\"");
    project.run("list tests/fill").check(0, &[]);
}

#[test]
fn a_function_that_breaks_its_formula_is_a_finding() {
    let project = library(
        "",
        &[
            "void writes(int8_t *out, int n) { for (int i = 0; i < n; i += 2) out[i] = i, out[i + 1] = -i; }",
            "int reads(const volatile int8_t *x, int n) { int sum = n == 16 ? x[n] : 0; while (n--) sum += x[n]; return sum; }",
            "int one_more(const int8_t *x, int n) { int sum = 0; for (int i = 0; i <= n; i++) sum ^= x[i]; return sum; }",
            "int32_t narrow(const int16_t *x, int n) { int32_t sum = 0; while (n--) sum += x[n] == x[0] && n > 30 ? 0 : x[n]; return sum; }",
            "int search(const int16_t *x, int n, int16_t key) { int low = 0, high = n;
                while (low <= high) { int at = (low + high) / 2; if (x[at] < key) low = at + 1; else high = at - 1; }
                return low; }",
            "void copy(const int8_t *in, int in_stride, int8_t *out, int out_stride, int n) {
                while (n--) out[n * in_stride] = in[n * in_stride]; }",
        ],
    );
    let run = project.run("new --all");
    run.check(0, &["0 ready, 6 need review"]);
    assert!(row(&run, "search").contains("`n + 1`, has an odd constant"), "{}", run.text);
    assert!(row(&run, "copy").contains("the function ignores `out_stride`"));
    assert!(
        row(&run, "writes").contains("finding: `out` has `n` elements, but the function writes 2 at n = 1; it fails")
    );
    assert!(row(&run, "reads").contains("finding: `x` has `n` elements, but the function reads 17 at n = 16"));
    assert!(row(&run, "one_more").contains("the length of `x`, `n + 1`, has an odd constant"));
    assert!(row(&run, "narrow").contains("equals the exact `sum` on random inputs, but not at n = 33"));
    check_draft(&project, "reads", &["# review: finding: ", "len = \"n\""]);
    let run = project.test("--sanitizer access");
    run.finds("writes:n=1", "access", "out");
    run.finds("reads:n=16", "access", "`x`");
}

#[test]
fn many_scalars_give_few_cases() {
    let sizes = Vec::from_iter((0..13).map(|index| format!("int n{index}"))).join(", ");
    let code = format!(
        "void many(const int8_t *in, int8_t *out, {sizes}) {{
            for (int i = 0; i < n0 * n1; i++) out[i] = in[i % n2] + in[n3] + in[n4] + in[n5] + n6 + n7; }}"
    );
    let project = library("", &[&code]);
    project.run("new many --header lib.h").check(0, &[]);
    check_draft(&project, "many", &["len = \"n0 * n1\"", "# it made no difference"]);
    project.run("test --sanitizer access").check(0, &["12 passed"]);
}

#[test]
fn the_table_says_why_a_function_has_no_draft_and_no_testset_is_replaced() {
    let project = library(
        "void declared_only(int8_t *x);\nint on_target(int x);",
        &[
            "int twice(int x) { return 2u * x; }",
            "void nothing(int x) { (void)x; }",
            "int calls(int (*back)(int)) { return back(1); }",
            "int seldom(uint32_t x) {\n if (x != 0x12345678) return x;\n volatile int y = 1;\n y++;\n y++;\n y++;\n return y; }",
        ],
    );
    project.write("src/asm.c", "int on_target(int x) { __asm__(\"addi %0, %0, 1\" : \"+r\"(x)); return x; }");
    project.write("tests/twice/testset.toml", "my notes");
    let run = project.run("new --all");
    run.check(0, &["6 untested functions: 1 ready, 2 need review, 3 not possible"]);
    assert_eq!(row(&run, "declared_only"), "not possible no source of the library defines it");
    assert_eq!(row(&run, "nothing"), "not possible it has no output, and returns nothing");
    assert!(row(&run, "calls").contains("a draft cannot fill"));
    assert!(row(&run, "on_target").ends_with("it does not build for the host, so the draft has no reference"));
    assert!(row(&run, "seldom").contains("it reaches only"), "{}", run.text);
    assert_eq!(project.read("tests/twice/testset.toml"), "my notes");
    assert!(project.read("tests/twice/draft.testset.toml").contains("function = \"twice\""));
    project.run("new twice --header lib.h").check(2, &["exists already"]);

    std::fs::remove_file(project.path("tests/twice/testset.toml")).unwrap();
    project.run("new --all").check(0, &["3 untested functions: 0 ready", "wrote 0 testsets"]);
    project.run("new calls --header lib.h").check(0, &["all lengths and sweeps are guesses from the prototype"]);
}

#[test]
fn a_function_that_only_changes_an_opaque_struct_gets_no_draft() {
    let project = Project::bare();
    let header = "typedef struct mixer mixer;\nmixer *mixer_new(int *error);\nvoid mixer_set(mixer *m, int gain);";
    project.write("lib.h", header);
    let code = "#include \"lib.h\"\nstruct mixer { int gain; } only;
mixer *mixer_new(int *error) { *error = 0; return &only; }
void mixer_set(mixer *m, int gain) { m->gain = gain; }";
    project.write("lib.c", code);
    project.run("init").check(0, &[]);
    let run = project.run("new --all");
    assert_eq!(row(&run, "mixer_set"), "not possible it writes nothing that a testset can compare");
    project.run("test").check(0, &[]);
}

#[test]
fn a_draft_that_fails_only_by_fused_multiply_adds_forbids_them() {
    let project = library(
        "",
        &[
            "float chaos(float x) { x = 0.3f + x / 8; for (int i = 0; i < 200; i++) x = 3.9f * x - 3.9f * x * x; return x; }",
            "int16_t inside(int16_t n) {
                float x = 0.3f + n / 1e6f; for (int i = 0; i < 200; i++) x = 3.9f * x - 3.9f * x * x; return x * 3e4f; }",
            "float by_width(float x) { return x * sizeof(long); }",
        ],
    );
    let run = project.run("new --all");
    for function in ["chaos", "inside"] {
        assert!(row(&run, function).ends_with("only without fused multiply-adds"), "{}", run.text);
    }
    assert!(row(&run, "by_width").contains("it fails"));
    assert!(!project.read("tests/by_width/testset.toml").contains("flags"));
    project.run("test tests/chaos").check(0, &["8 passed"]);
}
