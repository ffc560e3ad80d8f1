//! `_Float16` and `__bf16`, with and without Zfh.

use super::reproduce;
use crate::support::Project;

#[test]
fn all_65536_values_convert_as_in_numpy() {
    let project = Project::fixture("half");
    project.run("test --set vlen=128 --timeout 60 --no-counters").check(0, &["8 passed"]);
    project.run("test --platform host -d riscy").check(0, &["2 passed"]);
    project.edit("convert.c", "((type)(value))", "((type)(float)(value))");
    let rounded_twice = project.test("--platform host -d riscy");
    assert_eq!(rounded_twice.statuses(""), "failed failed");
    assert_eq!(rounded_twice.finds("bf16", "mismatch", "differ")["arg"], "from_double");
}

/// A dot product of each 16-bit type, whose sum has the type `SUM`. `more` are further keys of the reference.
fn dot(more: &str) -> Project {
    let project = Project::new();
    let kernel = "#include <stdint.h>
#define DOT(name, T) T name(const T *a, const T *b, uint32_t len) \\
    { SUM sum = 0; for (uint32_t k = 0; k < len; k++) sum += (SUM)a[k] * (SUM)b[k]; return (T)sum; }
#define SUM __typeof__(*a + *a)
DOT(dot_f16, _Float16)
DOT(dot_bf16, __bf16)
";
    project.write("dot.c", kernel);
    let testset = format!(
        "function = 'dot'
devices = ['riscy', 'rvv32']
versions = ['f16', 'bf16']
sources = ['dot.c']
reference = {{ exact = 'dot', inputs = ['a', 'b']{more} }}
sweep = {{ len = [1, 9, 40] }}
fuzz = {{ len = [1, 40] }}
returns = {{ type = 'ret_type' }}
args = [
    {{ name = 'a', kind = 'input', type = 'var_type', len = 'len' }},
    {{ name = 'b', kind = 'input', type = 'var_type', len = 'len' }},
    {{ name = 'len', kind = 'scalar', type = 'uint32_t', value = 'len' }},
]"
    );
    project.write("testset.toml", testset);
    project
}

#[test]
fn proven_bounds_follow_the_accumulator() {
    let project = dot("");
    let report = project.test("").check(0, &["18 passed"]).report();
    assert!(report["compilers"]["riscy with 16-bit floats"]["version"].as_str().unwrap().contains("clang"));
    project.run("test -d riscy --set len=128").check(0, &["dot_bf16 admits almost any result"]);
    project.edit("dot.c", "k = 0", "k = 1");
    assert_eq!(project.test("").statuses("len=9"), ["failed"; 6].join(" "));

    let project = dot(", accumulator = 'float'");
    assert_eq!(project.test("").statuses("len=40"), ["failed"; 6].join(" "));
    project.edit("dot.c", "__typeof__(*a + *a)", "float");
    project.run("test").check(0, &["18 passed"]);
    project.run("fuzz --runs 1500 -d riscy").check(0, &[]);
    project.edit("testset.toml", "'float'", "'__bf16'");
    project.run("test").check(1, &["the accumulator cannot hold every input"]);
}

#[test]
fn a_load_past_the_end_is_caught_and_is_not_called_illegal() {
    let project = dot("");
    project.edit("dot.c", "return (T)sum;", "volatile T past = a[len] * a[len]; return (T)sum;");
    let run = project.test("-d rvv32 -f dot_f16 --sanitizer access");
    let finding = run.finds("len=9", "access", "a read of 2 bytes at offset 18 of `a`");
    let detail = finding["detail"].as_str().unwrap();
    assert!(detail.contains("at dot_f16+") && !detail.contains("illegal"), "{detail}");
}

#[test]
fn the_allowance_of_a_corner_hides_no_gross_error() {
    let project = Project::new();
    let kernel = "#define MOST(name, T, start) T name(const T *x, int len) \\
    { T most = start; for (int k = 0; k < len; k++) if (x[k] > most) most = x[k]; return most; }
MOST(most_f16, _Float16, x[0])
MOST(most_bf16, __bf16, x[0])
";
    project.write("most.c", kernel);
    project.write("reference.c", kernel.replace("most_", "expected_"));
    let testset = "function = 'most'
versions = ['f16', 'bf16']
sources = ['most.c']
reference = { c = 'expected', sources = ['reference.c'] }
sweep = { len = [40] }
returns = { type = 'ret_type', tolerance = { ulp = 1 } }
args = [
    { name = 'x', kind = 'input', type = 'var_type', len = 'len' },
    { name = 'len', kind = 'scalar', type = 'int', value = 'len' },
]";
    project.write("testset.toml", testset);
    project.test("").check(0, &["2 passed"]);
    project.edit("most.c", "T most = start", "T most = 0");
    assert_eq!(project.test("").statuses(""), "failed failed");

    project.write("most.c", kernel.replace("return most", "return most > 0 && most < 0.05f ? 0 : most"));
    assert_eq!(project.test("-f most_f16").statuses(""), "failed");
}

#[test]
fn golden_vectors_keep_their_types_and_judge_alike() {
    let project = dot(", accumulator = 'float'");
    project.run("vectors export -d riscy --out golden").check(0, &[]);
    assert!(project.read("golden/dot_f16.json").contains("\"dtype\":\"float16\""));
    assert!(project.read("golden/dot_bf16.json").contains("\"dtype\":\"bfloat16\""));
    let exact = "exact = 'dot', inputs = ['a', 'b'], accumulator = 'float'";
    project.edit("testset.toml", exact, "vectors = 'golden/{{ function }}.json'");
    project.edit("testset.toml", "sweep = { len = [1, 9, 40] }\nfuzz = { len = [1, 40] }\n", "");
    project.run("test -d riscy").check(1, &["failed"]);
    project.edit("dot.c", "__typeof__(*a + *a)", "float");
    project.run("test").check(0, &["18 passed"]);
}

/// `y = a * x + y` in 16 bits, with a scalar and a C reference of the same text.
fn axpy() -> Project {
    let project = Project::new();
    let kernel = "#include <stdint.h>
#define AXPY(name, T) void name(T a, const T *x, T *y, uint32_t len) { while (len--) y[len] = a * x[len] + y[len]; }
AXPY(axpy_f16, _Float16)
AXPY(axpy_bf16, __bf16)
";
    project.write("axpy.c", kernel);
    project.write("reference.c", kernel.replace("axpy_", "expected_"));
    let testset = "function = 'axpy'
devices = ['riscy', 'rvv64']
versions = ['f16', 'bf16']
sources = ['axpy.c']
flags = ['-ffp-contract=off']
reference = { c = 'expected', sources = ['reference.c'] }
sweep = { len = [200] }
args = [
    { name = 'a', kind = 'scalar', type = 'var_type' },
    { name = 'x', kind = 'input', type = 'var_type', len = 'len', special = true },
    { name = 'y', kind = 'inplace', type = 'var_type', len = 'len', tolerance = { ulp = 0 } },
    { name = 'len', kind = 'scalar', type = 'uint32_t', value = 'len' },
]";
    project.write("testset.toml", testset);
    project
}

#[test]
fn a_c_reference_rounds_as_the_device_does_and_ulp_are_those_of_the_type() {
    let project = axpy();
    project.run("test").check(0, &["6 passed"]);
    let one_up =
        "{ while (len--) { y[len] = a * x[len] + y[len]; if (y[len] > 0 && y[len] < 9) ++((uint16_t *)y)[len]; } }";
    project.edit("axpy.c", "{ while (len--) y[len] = a * x[len] + y[len]; }", one_up);
    project.edit("testset.toml", "flags = [", "flags = ['-fno-strict-aliasing', ");
    assert_eq!(project.test("").statuses(""), ["failed"; 6].join(" "));
    project.run("debug .:riscy:axpy_bf16:len=200").check(1, &["len=1", "reproducer.c"]);
    reproduce(&project).check(1, &["y[0]: expected", "FAILED"]);
    project.edit("testset.toml", "ulp = 0", "ulp = 1");
    project.run("test").check(0, &["6 passed"]);
    project.edit("axpy.c", "< 9", "< 0");
    reproduce(&project).check(0, &["passed"]);
}

#[test]
fn a_corner_finds_a_flushed_subnormal() {
    let project = axpy();
    project.edit("axpy.c", "+ y[len]", "+ ((((volatile char *)y)[2 * len + 1] & 0x7f) ? y[len] : (T)0)");
    project.edit("testset.toml", ", special = true", "");
    project.run("test -d riscy --no-corners").check(0, &["2 passed"]);
    assert_eq!(project.test("-d riscy").statuses(""), "failed failed");
}

#[test]
fn drafts_take_the_types_from_the_header() {
    let project = dot("");
    let header = "#include <stdint.h>
typedef _Float16 float16_t;
float16_t dot_f16(const float16_t *a, const float16_t *b, uint32_t len);
__bf16 dot_bf16(const __bf16 *a, const __bf16 *b, uint32_t len);
";
    project.write("dot.h", header);
    project.shell("rm testset.toml");
    project.write("crosscheck.toml", "[library]\nsources = ['dot.c']\ninclude = ['.']\nheaders = ['dot.h']");
    project.run("new dot --header dot.h").check(0, &[]);
    let draft = project.read("tests/dot/testset.toml");
    assert!(draft.contains("\"f16\"") && draft.contains("\"bf16\"") && draft.contains("exact = \"dot\""), "{draft}");
    assert!(!draft.contains("accumulator"), "{draft}");
    project.run("test").check(0, &[]);
    project.edit("dot.c", "k = 0", "k = 1");
    project.run("test").check(1, &["dot_f16", "dot_bf16"]);

    project.edit("dot.c", "k = 1", "k = 0");
    project.edit("dot.c", "__typeof__(*a + *a)", "float");
    project.shell("rm -r tests");
    project.run("new dot --header dot.h").check(0, &[]);
    assert!(project.read("tests/dot/testset.toml").contains("accumulator = \"float\""));

    project.edit("dot.c", "return (T)sum", "return (T)(sum / 3)");
    project.shell("rm -r tests");
    project.run("new dot --header dot.h").check(0, &[]);
    assert!(project.read("tests/dot/testset.toml").contains("{ platform = \"host\" }"));
    project.run("test").check(0, &[]);
}

#[test]
fn a_draft_whose_header_needs_clang_says_so() {
    let project = Project::new();
    project.write("lib.h", "_Float16 halve(_Float16 x);\nint twice(int x);\n");
    project.write("lib.c", "#include \"lib.h\"\nint twice(int x) { return x + x; }\n");
    project.write("crosscheck.toml", "library = { sources = ['lib.c'], include = ['.'], headers = ['lib.h'] }");
    project.run("new --all").check(0, &["give riscy `compiler = \"clang-19\"`"]);
}

#[test]
fn gcc_is_told_from_a_half_float_that_only_the_kernel_knows() {
    let project = Project::simple();
    project.edit("neg/kernel.c", "-a[len]", "-(int32_t)(_Float16)a[len]");
    project.test("").finds("len=1", "build", "give riscy `compiler = \"clang-19\"`");
    project.write("crosscheck.toml", "devices.riscy.march = 'rv32imafc_zfh'");
    project.run("test").check(0, &["5 passed"]);
}
