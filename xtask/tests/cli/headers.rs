//! Prototypes: `new`, types that are left out, contradictions, `--untested`; and `expect_error`.

use crate::support::{Project, repository};

const HEADER: &str = "#include <stdint.h>
typedef int32_t sample;
typedef const sample *samples;
void negate(samples a, sample *out, uint32_t len);
void unused(void);
";

fn declared() -> Project {
    let project = Project::simple();
    project.write("neg/negate.h", HEADER);
    project.edit("neg/testset.toml", "ops =", "headers = [\"negate.h\"]\nops =");
    project
}

fn untyped() -> Project {
    let project = declared();
    project.edit("neg/testset.toml", "type = \"int32_t\", ", "");
    project.edit("neg/testset.toml", "type = \"uint32_t\", ", "");
    project
}

#[test]
fn new_drafts_testsets_that_run_at_once_and_catch_a_fault() {
    let project = Project::bare();
    project.copy_in(&repository().join("testsets/dsp/src"), "src");
    project.copy_in(&repository().join("testsets/dsp/include"), "include");
    project.run("init").check(0, &["new --all"]);
    project.run("new dsp_mat_mul_i16 --header dsp.h").check(0, &["dsp_mat_mul_q16_parallel"]);
    project.run("new dsp_dot --header include/dsp.h").check(0, &["tests/dsp_dot/testset.toml"]);
    project.run("new dsp_dot --header dsp.h").check(2, &["exists already"]);
    project.run("new dsp_dto --header dsp.h").check(2, &["did you mean `dsp_dot`?"]);
    project.run("new dsp_dot --header absent.h").check(2, &["'absent.h' file not found"]);
    let drafted = project.read("tests/dsp_dot/testset.toml");
    for part in ["\"fix_point\"", "\"parallel\"", "[returns]", "exact = \"dot\""] {
        assert!(drafted.contains(part), "{part} in {drafted}");
    }
    project.test("--max-samples 3").check(0, &["63 passed"]);
    // The state has no tag, and a name for each version.
    project.run("new dsp_fir --header dsp.h").check(0, &["shares any mistake"]);
    assert!(project.read("tests/dsp_fir/testset.toml").contains("init = \"dsp_fir_init_{{ base }}\""));
    project.run("check tests/dsp_fir").check(0, &["built 4 of 4"]);
    project.run("check --untested").check(0, &["include/dsp.h:", "dsp_conv_i8", "60 of 89 functions"]);
}

#[test]
fn new_needs_no_project_and_takes_odd_parameters() {
    let project = Project::bare();
    let header = "#include <stddef.h>\nenum way { UP, DOWN };\nstruct bias { int by; };
long odd(const short *in, void *base, size_t device, enum way way, const struct bias *bias, float x);
static inline int twice(int x) { return 2 * x; }\n";
    project.write("lib/odd.h", header);
    let code = "#include \"odd.h\"
long odd(const short *in, void *base, size_t device, enum way way, const struct bias *bias, float x) {
    static const int by[] = {1, 2};
    while (device--) ((char *)base)[device] = in[device] * by[way] + bias->by;
    return x > 0 ? 4 : sizeof(int);
}";
    project.write("lib/odd.c", code);
    project.run("new odd --header lib/odd.h").check(0, &["the `type` of `base`"]);
    project.run("new twice --header lib/odd.h").check(0, &[]);
    project.test("").check(0, &["18 passed"]);
    project.edit("lib/odd.c", "sizeof(int)", "sizeof(long)");
    project.test("").check(1, &["return: expected 8, got 4"]);
}

#[test]
fn types_come_from_the_header_and_follow_it() {
    let project = untyped();
    project.test("").check(0, &["5 passed"]);
    project.edit("neg/kernel.c", "-a[len]", "a[len]");
    project.test("").check(1, &["5 failed"]);
    project.edit("neg/negate.h", "int32_t sample", "int8_t sample");
    project.run("list").check(1, &["1000 does not fit int8_t"]);
    project.edit("neg/negate.h", "samples a", "const void *a");
    project.run("list").check(1, &["`type` is missing", "neg/negate.h:4 declares"]);
    project.edit("neg/testset.toml", "headers = [\"negate.h\"]", "");
    project.run("list").check(1, &["`type` is missing, and no header declares negate"]);
}

#[test]
fn a_contradiction_shows_both_sides() {
    for (from, to, words) in [
        (", uint32_t len", "", "passes 3 arguments (a, out, len), and negate takes 2"),
        ("int32_t sample", "int16_t sample", "`a` is an array of int32_t here, and `const int16_t *a` in the header"),
        ("int32_t sample", "uint32_t sample", "`const uint32_t *a` in the header"),
        ("sample *out", "samples out", "`out` is an array that the function writes here, and `const int32_t *out`"),
        ("uint32_t len", "float len", "`len` is a scalar uint32_t here, and `float len`"),
        ("uint32_t len", "uint32_t *len", "`uint32_t *len` in the header"),
        ("samples a", "sample a", "`int32_t a` in the header"),
    ] {
        let project = declared();
        project.edit("neg/negate.h", from, to);
        project.run("list").check(1, &[words, "neg/testset.toml:", "neg/negate.h:4 declares void negate("]);
    }
    let project = declared();
    project.edit("neg/negate.h", "samples a, sample *out", "const void *a, void *out");
    project.run("list").check(0, &["len=5"]);
    project.edit("neg/testset.toml", "ops =", "returns = { type = \"int\" }\nops =");
    project.run("list").check(1, &["the return value is int here, and `void` in the header"]);
}

#[test]
fn untested_leaves_out_what_is_called() {
    let project = declared();
    assert_eq!(project.run("check --untested").check(0, &["1 of 2 functions"]).stdout, "neg/negate.h:5: unused\n");
    project.edit("neg/testset.toml", "ops =", "setup = \"unused();\"\nops =");
    assert_eq!(project.run("check --untested").check(0, &["0 of 2 functions"]).stdout, "");
}

#[test]
fn without_libclang_only_headers_are_missed() {
    let mut typed = declared();
    let mut untyped = untyped();
    for project in [&mut typed, &mut untyped] {
        project.env.push(("LIBCLANG_PATH", project.path("neg").display().to_string()));
    }
    typed.run("test").check(0, &["5 passed"]);
    typed.run("check").check(0, &["warning: no testset was held against its prototype"]);
    typed.run("check --untested").check(2, &["apt-get install libclang-dev"]);
    typed.run("new unused --header neg/negate.h").check(2, &["apt-get install libclang-dev"]);
    untyped.run("test").check(1, &["`type` is missing", "apt-get install libclang-dev"]);
}

#[test]
fn an_expected_error_must_happen_in_its_own_words() {
    let project = Project::new();
    let testset =
        "function = \"f\"\nsources = [\"f.c\"]\ndefines = { TAPS = 3 }\nexpect_error = \"TAPS must be (even|0)\"\n";
    project.write("t/testset.toml", testset);
    project.write("t/f.c", "_Static_assert(TAPS % 2 == 0, \"TAPS must be even\");\nvoid f(void) {}\n");
    project.run("check").check(0, &[]);
    project.run("test").check(0, &["1 passed"]);
    project.edit("t/testset.toml", "TAPS = 3", "TAPS = 4");
    project.run("check").check(1, &["this compiles", "t/testset.toml:4"]);
    project.run("test").check(1, &["this compiles"]);
    // The words are now only in the line that the compiler quotes.
    project.edit("t/f.c", "\");", "\"); int x = y; /* error: */");
    project.run("check").check(1, &["no error matches", "'y' undeclared"]);
    project.write("t/testset.toml", format!("{testset}sweep = {{ n = [1, 2] }}"));
    project.run("check").check(1, &["`sweep` has no meaning beside `expect_error`"]);
}
