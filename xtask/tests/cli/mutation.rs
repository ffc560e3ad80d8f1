//! `mutate`: weak testsets that let mutants through, and strong ones that catch them.

use serde_json::Value;

use crate::support::Project;

const UNROLLED: &str = "#include <stdint.h>
int32_t sum(const int16_t *x, uint32_t len) {
    int32_t total = 0;
    uint32_t k = 0;
    for (; k + 2 <= len; k += 2)
        total += x[k] + x[k + 1];
    if (k < len)
        total += x[k];
    return total;
}
";
const EXPECTED: &str = "#include <stdint.h>
int32_t expected(const int16_t *x, uint32_t len) { return len ? x[0] + expected(x + 1, len - 1) : 0; }
";
const TESTSET: &str = r#"function = "sum"
sources = ["sum.c"]
reference = { c = "expected", sources = ["expected.c"] }
sweep = { len = [2, 4, 8] }
args = [
    { name = "x", kind = "input", type = "int16_t", len = "len" },
    { name = "len", kind = "scalar", type = "uint32_t", value = "len" },
]
returns = { type = "int32_t" }
"#;

fn sum_project(kernel: &str) -> Project {
    let project = Project::new();
    project.write("sum/testset.toml", TESTSET);
    project.write("sum/sum.c", kernel);
    project.write("sum/expected.c", EXPECTED);
    project
}

fn scalar_project(kernel: &str) -> Project {
    let project = Project::scalar("sources = ['triple.c']");
    project.write("triple.c", kernel);
    project
}

fn stored(project: &Project, folder: &str) -> Value {
    serde_json::from_str(&project.read(&format!("{folder}/mutants.json"))).unwrap()
}

/// One line for each mutant in the folder `out`, such as "sum/sum.c:3 caught: `0` becomes `1`".
fn listing(project: &Project) -> Vec<String> {
    let line = |mutant: &Value| {
        let [source, status, change] = ["source", "status", "change"].map(|key| mutant[key].as_str().unwrap());
        format!("{source} {status}: {change}")
    };
    stored(project, "out")["mutants"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn check_listed(project: &Project, expected: &[&str]) {
    let listed = listing(project);
    for line in expected {
        assert!(listed.iter().any(|listed| listed == line), "{line} is not among {listed:#?}");
    }
}

#[test]
fn a_weak_sweep_gets_the_advice_that_makes_it_strong() {
    let project = sum_project(UNROLLED);
    let weak = project.run("mutate --out out --fail-under 100");
    weak.check(
        3,
        &[
            "UNREACHED sum/sum.c:8 in sum",
            "SURVIVED sum/sum.c:5 in sum",
            "add len = ",
            "under the 100% of --fail-under",
        ],
    );
    weak.check(3, &["- for (; k + 2 <= len; k += 2)\n + for (; k + 1 <= len; k += 2)"]);
    check_listed(&project, &["sum/sum.c:3 caught: `0` becomes `1`", "sum/sum.c:8 unreached: the statement is dropped"]);
    assert_eq!(project.read("sum/sum.c"), UNROLLED);
    project.run("mutate").check(0, &["unreached"]);

    project.edit("sum/testset.toml", "[2, 4, 8]", "[2, 3, 4, 8]");
    project.run("mutate --fail-under 100").check(0, &["100.0%: 0 survived, 0 unreached"]);
}

#[test]
fn a_survivor_that_needs_one_value_is_caught_by_the_saved_input() {
    let project =
        sum_project(&UNROLLED.replace("return total;", "return x[0] == 12321 ? total + (len > 100) : total;"));
    project.edit("sum/testset.toml", "[2, 4, 8]", "[2, 3, 4, 8]");
    project.write("sum/testset.toml", project.read("sum/testset.toml") + "[fuzz]\nlen = { to = 50 }");
    project.run("mutate --out out --save").check(0, &["add the input x = [12321", "saved sum/sum-"]);
    check_listed(&project, &["sum/sum.c:9 survived: `>` becomes `<=`"]);
    project.run("mutate --out out").check(0, &[]);
    check_listed(&project, &["sum/sum.c:9 caught: `>` becomes `<=`"]);
}

#[test]
fn a_tolerance_that_hides_a_mutant_is_named() {
    let project = scalar_project("int triple(int x) { return 3 * (x + 1) - 3; }");
    project.run("mutate --fail-under 100").check(0, &[]);
    project.edit("testset.toml", r#"{ type = "int" }"#, r#"{ type = "int", tolerance = { abs = 1 } }"#);
    project.run("mutate").check(0, &["+ int triple(int x) { return 3 * (x + 1) - 2; }\n the tolerance hides it"]);
}

#[test]
fn every_kind_of_fault_is_planted() {
    let kernel = "#include <stdint.h>
int triple(int x) {
    volatile int total = 0;
    for (volatile int k = 0; k < 3; k++)
        total += -(int8_t)(-x * 40) / 40;
    return total;
}";
    let project = scalar_project(kernel);
    project.run("mutate --out out").check(0, &[]);
    let expected = [
        "triple.c:4 caught: `<` becomes `<=`",
        "triple.c:4 caught: `3` becomes `2`",
        "triple.c:4 caught: `k` becomes `k + 1`",
        "triple.c:5 caught: the statement is dropped",
        "triple.c:5 caught: `+=` becomes `-=`",
        "triple.c:5 caught: `-` is dropped",
        "triple.c:5 caught: `int8_t` becomes `uint8_t`",
        "triple.c:5 survived: `int8_t` becomes `int16_t`",
    ];
    check_listed(&project, &expected);
}

#[test]
fn a_hang_is_cut_off_by_its_instructions() {
    let kernel = "int triple(int x) {\n int total = 0;\n for (volatile int k = x; k != 0;) {\n k--;\n total += 3; }\n return total; }";
    let project = scalar_project(kernel);
    project.run("mutate --out out --timeout 100000").check(0, &[]);
    check_listed(&project, &["triple.c:4 caught: the statement is dropped"]);
}

#[test]
fn same_code_and_code_that_does_not_compile_are_left_out() {
    let kernel = "int triple(int x) {
    int unused = x + 7;
    const char *text = \"a < b\"; /* 1 + 1 */
#if 0
    x = x * 5;
#endif
    return 3 * x + (int)(text - text);
}";
    let project = scalar_project(kernel);
    project.run("mutate --out out").check(0, &["with the same code, 1 not compiling"]);
    assert!(listing(&project).iter().all(|line| line.starts_with("triple.c:7 caught")), "{:#?}", listing(&project));
}

#[test]
fn macros_and_headers_count_however_the_file_is_saved() {
    let header = "/* Gr\u{fc}\u{df}e */
#define FACTOR 3
#define times_plain(x) ((x) * FACTOR)
#define times_never(x) ((x) * 9)
#define DEFINE_TRIPLE(name, way)            \\
    int name##ple(int x) {                  \\
        if (x > 100) /* never */            \\
            return x - 1;                   \\
        return times_##way(x);              \\
    }
";
    let project = scalar_project("#include \"lib/define.h\"\nDEFINE_TRIPLE(tri, plain)\n");
    project.write("lib/define.h", header);
    project.run("mutate --out out").check(0, &["name##ple 1 3 3 14.2% lib/define.h"]);
    let expected = [
        "lib/define.h:2 caught: `3` becomes `4`",
        "lib/define.h:3 caught: `*` becomes `+`",
        "lib/define.h:7 caught: `>` becomes `<=`",
        "lib/define.h:8 unreached: `-` becomes `+`",
    ];
    check_listed(&project, &expected);
    let clean = listing(&project);
    assert!(clean.iter().all(|line| !line.starts_with("lib/define.h:4")), "{clean:#?}");

    let latin_1: Vec<u8> = header.chars().map(|c| c as u8).collect();
    for saved in [format!("\u{feff}{}", header.replace('\n', "\r\n")).into_bytes(), latin_1] {
        project.write("lib/define.h", saved);
        project.run("mutate --out out").check(0, &[]);
        assert_eq!(listing(&project), clean);
    }
}

#[test]
fn an_inline_function_of_a_header_is_mutated() {
    let project = Project::scalar("headers = ['triple.h']\ninline = true");
    project.write("triple.h", "static inline int triple(int x) { return 3 * x; }");
    project.run("mutate --out out --fail-under 100").check(0, &[]);
    check_listed(&project, &["triple.h:1 caught: `3` becomes `4`"]);
}

#[test]
fn a_function_without_a_test_counts_where_all_tests_are_selected_and_a_reference_never_does() {
    let project = scalar_project(
        "int triple(int x) { return 3 * x; }
int other(int x) { return 5 * x; }
__attribute__((noinline)) static int twice(int x) { return 2 * x; }
int expected(int x) { return twice(x) + x; }",
    );
    project.edit("testset.toml", "expected.c", "triple.c");
    project.run("mutate --out out").check(0, &["UNREACHED triple.c:2 in other: 3 mutants\n add a test that calls it"]);
    assert_eq!(listing(&project).len(), 6);
    project.run("mutate -f triple --fail-under 100").check(0, &["3 of 3 mutants caught"]);
}

#[test]
fn a_case_that_fails_anyway_catches_nothing() {
    let project = scalar_project("int triple(int x) {\n if (x == 3)\n return x + 50;\n return 3 * x; }");
    project
        .run("mutate --out out")
        .check(1, &["2 passed, 1 failed", "the cases that fail without any mutant are left out"]);
    check_listed(&project, &["triple.c:3 unreached: `50` becomes `51`", "triple.c:4 caught: `3` becomes `4`"]);
}

#[test]
fn a_sanitizer_catches_what_the_results_do_not_show() {
    let project =
        sum_project(&UNROLLED.replace("return total;", "return total + 0 * ((const volatile int16_t *)x)[len - 1];"));
    project.run("mutate --out out").check(0, &["add --sanitizer access"]);
    check_listed(&project, &["sum/sum.c:9 survived: `1` becomes `0`"]);
    project.run("mutate --out out --sanitizer access").check(0, &[]);
    check_listed(&project, &["sum/sum.c:9 caught: `1` becomes `0`"]);
    project.run("mutate --sanitizer all").check(2, &["`value` and `race`"]);
    project.run("mutate --platform host").check(2, &["`mutate` needs QEMU"]);
}

#[test]
fn in_diff_takes_only_the_changed_lines() {
    let project = sum_project(UNROLLED);
    project.shell("git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm first");
    project.run("mutate --in-diff HEAD --fail-under 100").check(0, &["no mutant was tried"]);
    project.run("mutate --in-diff nowhere").check(2, &["cannot find the revision `nowhere`"]);

    project.edit("sum/sum.c", "x[k] + x[k + 1]", "x[k + 1] + x[k]");
    project.run("mutate --in-diff HEAD --out out").check(0, &[]);
    let listed = listing(&project);
    assert!(!listed.is_empty() && listed.iter().all(|line| line.starts_with("sum/sum.c:6 ")), "{listed:#?}");

    project.shell("mv sum/sum.c sum/new.c");
    project.edit("sum/testset.toml", "sum.c", "new.c");
    project.run("mutate --in-diff HEAD --out out").check(0, &[]);
    check_listed(&project, &["sum/new.c:3 caught: `0` becomes `1`"]);
}

#[test]
fn shards_add_up_to_the_whole() {
    let project = sum_project(UNROLLED);
    project.run("mutate --out out").check(0, &[]);
    for shard in 1..=2 {
        project.run(&format!("mutate --shard {shard}/2 --out shard{shard}")).check(0, &[]);
    }
    project.run("merge shard2 shard1 --out merged --fail-under 99").check(3, &["SURVIVED", "under the 99%"]);
    assert_eq!(stored(&project, "merged"), stored(&project, "out"));
    project.run("merge shard1 --out merged").check(2, &["shard 2/2 is missing"]);
    project.run("merge shard1 shard1 --out merged").check(2, &["shard 1/2 is given twice"]);
    project.run("merge shard1 out --out merged").check(2, &["out holds no shard"]);
    project.run("mutate --shard 2/2 --out shard2 --seed 1").check(0, &[]);
    project.run("merge shard1 shard2 --out merged").check(2, &["shards of different runs"]);
}

#[test]
fn a_mutant_is_compiled_again_only_when_its_inputs_change() {
    let project = scalar_project("#include \"gap.h\"\nint triple(int x) { return 3 * x + GAP * (2 - 2); }");
    project.write("gap.h", "enum { GAP };");
    let compiles = || project.run("mutate --out out -v").check(0, &[]).text.contains("compiling an edited copy");
    assert!(compiles());
    let first = listing(&project);
    assert!(!compiles());
    assert_eq!(listing(&project), first);

    // The header leaves the original's code as it is, and changes that of the mutants.
    let of_the_gap = "triple.c:2 caught: `2` becomes `1`";
    assert!(!first.iter().any(|line| line == of_the_gap));
    project.write("gap.h", "enum { NO_GAP, GAP };");
    assert!(compiles());
    check_listed(&project, &[of_the_gap]);
}
