//! A program holds the code that the user meant, and symbols resolve as in the user's own link.

use crate::support::{Project, triple};

const HELPED: &str = "int factor(void);\nint triple(int x) { return factor() * x; }\n";
const WEAK_FACTOR: &str = "__attribute__((weak)) int factor(void) { return 3; }\n";

fn with_library(project: &Project) {
    project.write("crosscheck.toml", "library.sources = ['lib/*']");
}

#[test]
fn a_listed_source_must_build_even_if_nothing_needs_it() {
    let project = Project::scalar("sources = ['triple.c', 'extra.c']");
    project.write("extra.c", "int unrelated(void) { return 1; }");
    project.run("test").check(0, &["3 passed"]);
    project.write("extra.c", "int unrelated(void) { return oops; }");
    project.run("test").check(1, &["extra.c does not compile", "3 errors"]);
}

#[test]
fn a_source_that_does_not_compile_has_no_stand_in() {
    let broken_factor = "int factor(void) { return oops; }";
    let calls_labs = "long labs(long);\nint triple(int x) { long (*volatile f)(long) = labs; return 3 * f(x); }";
    for (files, culprit) in [
        (vec![("lib/fast.c", triple("oops")), ("lib/plain.c", triple("3 * x"))], "lib/fast.c"),
        (
            vec![("lib/fast.c", triple("oops")), ("lib/plain.c", format!("__attribute__((weak)) {}", triple("3 * x")))],
            "lib/fast.c",
        ),
        (vec![("lib/k.c", format!("{WEAK_FACTOR}{HELPED}")), ("lib/fast.c", broken_factor.into())], "lib/fast.c"),
        (
            vec![("lib/k.c", format!("{WEAK_FACTOR}{HELPED}")), ("lib/fast.S", ".globl factor\nfactor: oops".into())],
            "lib/fast.S",
        ),
        (
            vec![("lib/k.c", calls_labs.into()), ("lib/labs.c", "long labs(long x) { return oops; }".into())],
            "lib/labs.c",
        ),
    ] {
        let project = Project::scalar("");
        with_library(&project);
        files.iter().for_each(|(name, code)| project.write(name, code));
        project.run("test").check(1, &[&format!("{culprit} does not compile"), "3 errors"]);
        // A broken source that merely uses the names costs nothing.
        project.write(
            culprit,
            if culprit.ends_with(".c") { "int factor(void), triple(int); oops" } else { "call factor; oops" },
        );
        project.run("test").check(0, &["3 passed"]);
    }
}

#[test]
fn the_kernel_is_never_silently_its_own_reference() {
    let project = Project::scalar("");
    with_library(&project);
    project.write("lib/k.c", triple("4 * x"));
    project.edit("testset.toml", "c = 'expected'", "c = 'triple'");
    for (reference, code, words) in [
        (triple("3 * x"), 1, "3 failed"),
        (format!("__attribute__((weak)) {}", triple("3 * x")), 1, "3 failed"),
        (triple("oops"), 1, "expected.c does not compile"),
        (format!("#ifdef __riscv\n{}#endif\n", triple("3 * x")), 1, "lib/k.c would be its own reference"),
        ("int tripel(int x) { return 3 * x; }".to_owned(), 0, "warning: no source of the reference defines `triple`"),
    ] {
        project.write("expected.c", reference);
        project.run("test").check(code, &[words]);
    }
}

#[test]
fn a_strong_definition_beats_a_weak_one_wherever_it_is_listed() {
    let weak_table = "__attribute__((weak)) int table[1] = {3};\nint triple(int x) { return table[0] * x; }";
    let weak_kernel = format!("__attribute__((weak)) {}", triple("3 * x"));
    let strong_factor = "int factor(void) { return 4; }";
    for (weak, strong) in [
        (format!("{WEAK_FACTOR}{HELPED}"), strong_factor.to_owned()),
        (weak_table.to_owned(), "int table[1] = {4};".to_owned()),
        (weak_kernel, triple("4 * x")),
    ] {
        for (listed, library) in [("'a.c', 'b.c'", ""), ("'a.c'", "'b.c'"), ("'b.c'", "'a.c'"), ("", "'a.c', 'b.c'")] {
            let project = Project::scalar(&format!("sources = [{listed}]"));
            project.write("crosscheck.toml", format!("library.sources = [{library}]"));
            project.write("a.c", &weak);
            project.write("b.c", &strong);
            project.run("test --sample 1").check(1, &["expected 6, got 8"]);
        }
    }
}

#[test]
fn listed_sources_link_whole() {
    let project = Project::scalar("sources = ['triple.c', 'extra.c']");
    for (kernel, extra, words) in [
        (
            "int factor(void) __attribute__((weak));\nint triple(int x) { return factor ? factor() : 3 * x; }",
            "int factor(void) { return 0; }",
            "3 failed",
        ),
        (
            "int factor = 3;\nint triple(int x) { return factor * x; }",
            "int factor = 4;",
            "multiple definition of `factor'",
        ),
    ] {
        project.write("triple.c", kernel);
        project.write("extra.c", extra);
        project.run("test").check(1, &[words]);
    }
    project.write("extra.c", "int main(void) { return 0; }");
    project.run("test --platform host").check(0, &["3 passed"]);
}

#[test]
fn a_real_archive_resolves_as_the_linker_would_and_says_so() {
    let project = Project::scalar("");
    project.write("a.c", format!("{WEAK_FACTOR}{HELPED}"));
    project.write("b.c", "int factor(void) { return 4; }");
    project.shell("$CC -c a.c b.c && ar rc lib.a a.o b.o");
    project.run("test --library lib.a").check(0, &["warning: a weak `factor` is used", "lib.a(b.o)"]);
}

#[test]
fn a_testsets_settings_reach_the_library_and_no_other_testset() {
    for (setting, fast) in [
        ("defines = { FAST = 1 }", "defined FAST"),
        ("flags = ['-Os']", "defined __OPTIMIZE_SIZE__"),
        ("include = ['own']", "__has_include(<fast.h>)"),
    ] {
        let project = Project::scalar("");
        with_library(&project);
        project.write("own/fast.h", "");
        project.write("lib/k.c", format!("#if {fast}\n{}#else\n{}#endif\n", triple("4 * x"), triple("3 * x")));
        project.write("fast.testset.toml", format!("{setting}\n{}", project.read("testset.toml")));
        let run = project.test("--sample 1");
        assert_eq!((run.statuses(".:"), run.statuses("fast")), ("passed".into(), "failed".into()), "{setting}");
    }
}

#[test]
fn a_source_that_leaves_its_function_out_is_named() {
    let project = Project::scalar("sources = ['triple.c']");
    with_library(&project);
    project.write("lib/k.c", triple("3 * x"));
    project.write("triple.c", format!("#ifdef NEVER\n{}#endif\n", triple("0")));
    project.run("test").check(0, &["warning: as built for riscy, triple.c leaves `triple` out", "lib/k.c is used"]);

    project.edit("testset.toml", "\"triple\"", "\"toupper\"");
    project.edit("expected.c", "3 * x", "x");
    project.write("triple.c", "static int toupper(int c) { return 0; }");
    project.run("test").check(1, &["triple.c leaves `toupper` out or keeps it static, so the C library's"]);
    project.write("triple.c", "int to_upper(int c) { return 0; }");
    project.run("test").check(0, &["warning: no source defines `toupper`"]);
    project.edit("testset.toml", "sources = ['triple.c']", "");
    assert!(!project.run("test").check(0, &[]).text.contains("warning"));
}

#[test]
fn the_preprocessor_says_what_a_broken_source_defines() {
    let project = Project::scalar("");
    with_library(&project);
    project
        .write("lib/k.c", format!("{WEAK_FACTOR}__attribute__((weak)) int triple(int x) {{ return factor() * x; }}"));
    let under = |condition: &str, code: &str| {
        format!("#include <absent/board.h>\n#include \"also.h\"\n#error no\n#if {condition}\n{code}\n#endif\n")
    };
    let factor = "int factor(void) { return 4; }";
    project.write("lib/other.c", under("defined __ARM_NEON", factor));
    assert!(!project.run("test").check(0, &["3 passed"]).stdout.contains("warning"));
    project.write("lib/other.c", under("defined __ARM_NEON", &triple("4 * x")));
    project.run("test").check(0, &["3 passed", "its `triple` is under a condition that seems false"]);
    for (condition, code) in [
        ("defined __riscv", factor),
        ("FROM_THE_BOARD(1)", factor),
        ("1", "#define NAMED(end) fac##end\nint NAMED(tor)(void) { return 4; }"),
    ] {
        project.write("lib/other.c", under(condition, code));
        project.run("test").check(1, &["lib/other.c does not compile, and the test needs its `factor`"]);
    }
}
