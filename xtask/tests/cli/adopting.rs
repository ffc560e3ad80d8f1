//! Libraries that were not shaped for crosscheck, and a newcomer's mistakes.

use crate::support::{KERNEL, Project};

const HEADER: &str = "typedef struct { float r, i; } lib_cpx;
typedef struct plan *lib_plan;
int digits(const char *text);
int qmul(int a, int b);
void conjugate(lib_plan plan, const lib_cpx *in, lib_cpx *out, int n);
";
const SOURCE: &str = r#"#include "lib.h"
/* int main(void) {} */
int digits(const char *text) { int n = 0; for (; *text; text++) n += *text >= '0' && *text <= '9'; return n; }
int qmul(int a, int b) { return (long long)a * b >> 16; }
void conjugate(lib_plan plan, const lib_cpx *in, lib_cpx *out, int n)
{ while (n--) out[n] = (lib_cpx){in[n].r, -in[n].i}; }
"#;

fn library() -> Project {
    let project = Project::bare();
    project.write("kernels/lib.h", HEADER);
    project.write("kernels/lib.c", SOURCE);
    project.write("demo/main.c", "int main(void) { return 0; }");
    project.run("init").check(0, &[]);
    project
}

fn use_reference(project: &Project, function: &str) {
    project.write(&format!("tests/{function}/reference.c"), SOURCE.replace(&format!(" {function}("), " right("));
    let reference = "c = 'right', sources = ['reference.c']";
    project.edit(&format!("tests/{function}/testset.toml"), "platform = \"host\"", reference);
}

#[test]
fn drafts_exercise_strings_operands_and_complex_arrays() {
    let project = library();
    assert!(project.read("crosscheck.toml").contains("sources = [\"kernels/**/*.c\"]"));
    for function in ["digits", "qmul", "conjugate"] {
        project.run(&format!("new {function} --header lib.h")).check(0, &[]);
        use_reference(&project, function);
    }
    project.run("test").check(0, &["16 passed"]);
    assert!(project.read("tests/conjugate/testset.toml").contains("struct plan *plan = 0;"));
    for (from, to) in [(">= '0'", "> '1'"), ("(long long)", ""), ("-in[n].i", "in[n].i")] {
        project.edit("kernels/lib.c", from, to);
    }
    let run = project.test("");
    run.finds("text=-12.5", "mismatch", "expected 3, got 2");
    run.finds("qmul", "mismatch", "return");
    run.finds("conjugate:n=1", "mismatch", "out: 1 of 2");

    assert_eq!(
        project.run("list -f digits --set text=007,1.50").stdout.replace("tests/digits:riscy:", ""),
        "digits:text=007\ndigits:text=1.50\n"
    );
    project.edit("tests/digits/testset.toml", "(text | length) + 1", "2");
    project.run("list").check(1, &["this text has 5 bytes, but the length is 2"]);
    project.edit("tests/conjugate/testset.toml", "kind = \"input\"", "kind = \"input\"\ntype = \"int16_t\"");
    project.run("list").check(1, &["an array of int16_t, not of pairs of float"]);
}

#[test]
fn a_failure_shows_the_scalars_that_were_drawn() {
    let project = library();
    project.run("new qmul --header lib.h").check(0, &[]);
    use_reference(&project, "qmul");
    project.edit("tests/qmul/testset.toml", "# int b\n", "\nrange = [12345, 12345]\n");
    project.edit("kernels/lib.c", ">> 16", ">> 15");
    project.test("--sample 0").finds("qmul", "mismatch", "b = 12345");
    project.run("debug qmul").check(2, &["TESTSET:DEVICE:FUNCTION:PARAMS"]);
}

#[test]
fn a_reference_with_another_prototype_is_blamed() {
    let project = Project::simple();
    let with = |definition: &str| {
        project.write("neg/reference.c", format!("#include <stdint.h>\n{definition}"));
        project.test("--sample 0")
    };
    for (parameters, words) in [
        ("const float *a, int *out, int len", "`float *` where `a` is an array of int32_t"),
        ("const int *a, short *out, int len", "`short int *` where `out`"),
        ("const int *a, int *out, double len", "`double` where `len` is uint32_t"),
        ("int len, const int *a, int *out", "`int` where `a`"),
        ("const int *a, int *out, int len, int more", "takes 4 arguments, and the testset passes 3"),
    ] {
        with(&format!("void expected({parameters}) {{}}")).finds("len=1", "reference", words);
    }
    with("void expected(const void *a, int32_t *restrict out) { *out = -*(int *)a; }").check(0, &[]);
    with(&KERNEL.replace("negate", "expcted")).finds("len=1", "reference", "did you mean `expcted`?");
    project.edit("neg/testset.toml", "ops =", "returns = { type = 'int32_t' }\nops =");
    with("double expected(void) { return 0; }").finds("len=1", "reference", "returns `double`, and the kernel int32_t");
}

#[test]
fn a_typo_is_blamed_on_the_source_that_defines_the_function() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "sources = [\"kernel.c\"]\n", "");
    project.write("crosscheck.toml", "library.sources = ['lib/*.c']");
    project.write("lib/a.c", "#include <absent.h>\n#define CALL negate(0, 0, 0)\n");
    project.write("lib/b.c", format!("{KERNEL}oops"));
    project.test("").finds("len=1", "build", "lib/b.c does not compile");
}

#[test]
fn a_sanitized_run_is_named_as_the_cause_of_an_empty_benchmark_file() {
    let project = Project::simple();
    project.run("test --out plain").check(0, &[]);
    project.run("test --sanitizer undefined").check(0, &[]);
    project.run("bench compare plain/bench.csv").check(4, &["has no rows", "without --sanitizer"]);
}
