//! clang has the messages, the cache and the reproducers that GCC has.

use super::{RV32_CLANG, reproduce, retarget};
use crate::support::Project;

fn with_clang() -> Project {
    retarget(Project::simple(), RV32_CLANG)
}

#[test]
fn errors_have_their_places_and_a_header_is_an_input() {
    let project = with_clang();
    project.edit("neg/kernel.c", "<stdint.h>", "\"sign.h\"");
    project.edit("neg/kernel.c", "-a[len]", "SIGN a[len]");
    assert_eq!(project.test("").finds("len=1", "build", "'sign.h' file not found")["source"], "neg/kernel.c:1");
    project.write("neg/sign.h", "#include <stdint.h>\n#define SIGN -");
    let report = project.test("").check(0, &["5 passed"]).report();
    assert!(report["compilers"]["riscy"]["version"].as_str().unwrap().contains("clang version 19"));
    project.run("test").check(0, &["compiled 0 files"]);
    project.edit("neg/sign.h", "SIGN -", "SIGN +");
    project.run("test").check(1, &["5 failed"]);
    project.edit("neg/sign.h", "SIGN +", "SIGN gain *");
    assert_eq!(project.test("").finds("len=1", "build", "undeclared identifier 'gain'")["source"], "neg/kernel.c:2");
    project.edit("neg/sign.h", "#define", "extern int gain;\n#define");
    project.test("").finds("len=1", "build", "undefined reference to `gain'");
}

#[test]
fn reproducers_build_with_clang() {
    let project = with_clang();
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (len == 6)");
    project.run("debug neg:riscy:negate:len=40").check(1, &["negate:len=7"]);
    assert!(project.read("target/crosscheck/qemu/debug/run.sh").contains("clang-19 "));
    reproduce(&project).check(1, &["out[6]: expected", "FAILED"]);
    project.edit("neg/kernel.c", "len == 6", "0");
    reproduce(&project).check(0, &["passed"]);
}

#[test]
fn fuzz_follows_comparisons_and_mutate_builds_its_mutants() {
    let project = with_clang();
    project.run("mutate").check(0, &["3 of 3 mutants caught"]);
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (a[len] == 731113)");
    project.edit("neg/testset.toml", "1000]", "9000000]");
    project.run("test").check(0, &[]);
    project.run("fuzz --runs 3000").check(1, &["731113"]);
}

#[test]
fn an_instruction_test_gets_the_assemblers_error() {
    let project = retarget(Project::new(), RV32_CLANG);
    let cases =
        "{ name = 'typo', asm = 'addd x1, x1, x1', end = {} },\n{ name = 'right', asm = 'li a0, 5', end.a0 = 5 },";
    project.write("testset.toml", format!("kind = 'isa'\ncases = [\n{cases}\n]"));
    let run = project.test("");
    assert_eq!(run.statuses(""), "error passed");
    assert_eq!(run.finds("typo", "build", "unrecognized instruction")["source"], "testset.toml:3");
}

/// The harness must leave memcpy and its kin to the tests.
#[test]
fn the_harness_calls_no_function_that_may_be_under_test() {
    for keys in [RV32_CLANG, super::RVV64] {
        let project = retarget(Project::simple(), keys);
        let traps = "void *memcpy(void *a, const void *b, __SIZE_TYPE__ n) { __builtin_trap(); }
void *memset(void *a, int b, __SIZE_TYPE__ n) { __builtin_trap(); }\nvoid negate";
        project.edit("neg/kernel.c", "void negate", traps);
        project.run("test").check(0, &["5 passed"]);
        project.edit("neg/kernel.c", "{ while", "{ volatile int32_t over = a[len]; while");
        project.test("--sanitizer access,operation,abi").finds("len=1", "access", "offset 4 of `a`");
    }
}

#[test]
fn a_missing_clang_is_offered_by_its_package() {
    let project = Project::simple();
    project.write("crosscheck.toml", "[devices.riscy]\ncompiler = 'clang-99'");
    project.run("test").check(2, &["clang-99 was not found", "--install-tools", "apt-get install clang-99"]);
}
