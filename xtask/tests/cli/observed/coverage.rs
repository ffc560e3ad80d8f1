//! `test --coverage` shows what no case reaches, and nothing else.

use super::doubling;
use crate::support::{KERNEL, Outcome, Project};

const LCOV: &str = "target/crosscheck/qemu/lcov.info";
const IN_C: &str = "volatile int seen;
int k(int x)
{
    if (x > 1000)
        seen = x;
    if (x & 1)
        seen++;
    return 2 * x;
}
";
const IN_ASSEMBLY: &str = "    .globl k
k:
    li t0, 1000
    ble a0, t0, 1f
    li t1, 0x12345678
1:  andi t0, a0, 1
    beqz t0, 2f
    nop
2:  add a0, a0, a0
    ret
";

/// The lines that the terminal lists as not reached.
fn gaps(run: &Outcome) -> Vec<String> {
    let list = run.text.lines().skip_while(|line| !line.starts_with("not reached")).skip(1);
    list.take_while(|line| !line.is_empty()).map(|line| line.trim().to_owned()).collect()
}

/// The records of one file in lcov.info that start with `kind`.
fn records(lcov: &str, file: &str, kind: &str) -> String {
    let of_file = lcov.split("SF:").find(|part| part.lines().next().unwrap().ends_with(file)).unwrap();
    of_file.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(':')).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_branch_that_the_testset_cannot_reach_is_all_that_shows_in_c() {
    for level in ["-O0", "-Og", "-O2", "-O3", "-Os"] {
        let project = doubling(&format!("sources = ['k.c']\nflags = ['{level}']"), "1, 2, 3");
        project.write("t/k.c", IN_C);
        let run = project.run("test --coverage");
        let expected = ["t/k.c:4 if (x > 1000) <- never goes to line 5", "t/k.c:5 seen = x;"];
        assert_eq!(gaps(run.check(0, &["3/4 75.0%"])), expected, "{level}");
        assert_eq!(
            gaps(&project.run("test --coverage --set n=1,2001")),
            ["t/k.c:6 if (x & 1) <- always goes the same way"]
        );
        assert!(gaps(project.run("test --fail-under 100 --set n=1,2000").check(0, &["4/4 100.0%"])).is_empty());
    }
}

#[test]
fn a_branch_that_the_testset_cannot_reach_is_all_that_shows_in_assembly() {
    let project = doubling("sources = ['k.S']", "1, 2, 3");
    project.write("t/k.S", IN_ASSEMBLY);
    let run = project.run("test --coverage --no-corners");
    let expected = ["t/k.S:4 ble a0, t0, 1f <- never goes to line 5", "t/k.S:5 li t1, 0x12345678"];
    assert_eq!(gaps(run.check(0, &["t/k.S 7/8 87.5% 3/4 75.0%"])), expected);
    let lcov = project.read(LCOV);
    assert_eq!(records(&lcov, "k.S", "DA"), "3,3 4,3 5,0 6,3 7,3 8,2 9,3 10,3");
    assert_eq!(records(&lcov, "k.S", "BRDA"), "4,0,0,3 4,0,1,0 7,0,0,1 7,0,1,2");
    assert_eq!(records(&lcov, "k.S", "FNDA"), "3,k");

    let mut genhtml = project.program("genhtml");
    let read = Outcome::of(genhtml.args([LCOV, "--branch-coverage", "--output-directory", "html"]));
    read.check(0, &["87.5% (7 of 8 lines)", "75.0% (3 of 4 branches)"]);

    project.run("test --fail-under 87.5").check(0, &[]);
    project.run("test --fail-under 88%").check(3, &["87.5% of the lines are reached, which is under the 88%"]);
    project.run("test --fail-under 101").check(2, &["from 0 to 100"]);
    project.edit("t/k.S", "add a0", "sub a0");
    project.run("test --fail-under 88").check(1, &["3 failed", "under the 88%"]);
}

#[test]
fn an_instruction_that_is_moved_above_its_branch_does_not_reach_its_line() {
    let project = doubling("sources = ['k.c']", "1, 2");
    let kernel = "volatile int sink, steps = 3;
int k(int x)
{
    for (int i = 0; i < steps; i++)
        if (x + i > 1000)
            sink = 0x12345678;
    return 2 * x;
}
";
    project.write("t/k.c", kernel);
    assert!(gaps(&project.run("test --coverage")).contains(&"t/k.c:6 sink = 0x12345678;".to_owned()));
    // The constant is made before the loop, so the line does have instructions that run.
    project.run("profile t:riscy:k:n=1").check(0, &["6 sink = 0x12345678;"]);
}

#[test]
fn a_line_whose_mark_the_compiler_has_lost_is_judged_by_its_instructions() {
    let project = doubling("sources = ['k.cpp']\nflags = ['-O2']", "0, 3");
    let kernel = "template <class T> __attribute__((noipa)) void add(T *sum, T x)
{
    if (x > 1000)
        *sum = *sum / x;
    *sum += x;
}
extern \"C\" int k(int x)
{
    int sum = 0;
    for (int i = 0; i < x; i++)
        add(&sum, 2);
    return sum;
}
";
    project.write("t/k.cpp", kernel);
    let expected = ["t/k.cpp:3 if (x > 1000) <- never goes to line 4", "t/k.cpp:4 *sum = *sum / x;"];
    assert_eq!(gaps(&project.run("test --coverage")), expected);
}

#[test]
fn what_coverage_cannot_see_gets_a_warning() {
    let project = doubling("sources = ['k.c']", "1");
    project.write("t/k.c", "int k(int x) { return 2 * x; }");
    project.shell("cp -r t u");
    assert!(!project.run("test --coverage").check(0, &[]).text.contains("warning"));
    project.edit("u/testset.toml", "['k.c']", "['k.c']\nflags = ['-g0']");
    project.run("test --coverage").check(0, &["no lines of 1 tested function: [k]", "-g0"]);
    project.run("profile u:riscy:k:n=1").check(0, &["no instruction has a line"]);
    project.write("t/k.c", "int k(int x) { for (;;); }");
    project.run("test t --coverage --timeout 0.3").check(1, &["leaves out the runs that timed out"]);
}

#[test]
fn the_library_counts_whole_and_the_reference_not_at_all() {
    let project = doubling("", "1");
    project.write("crosscheck.toml", "library.sources = ['lib/*']");
    project.edit("t/testset.toml", "expected.c", "../lib/expected.c");
    let reference =
        "static __attribute__((noipa)) int add(int x) { return x + x; }\nint expected(int x) { return add(x) | 0; }";
    project.write("lib/expected.c", reference);
    project.write("lib/k.c", "int k(int x) { return 2 * x; }\nint beside(int x) { return x / 7; }\n");
    project.write("lib/alone.S", ".globl alone\nalone: beqz a0, alone\nret\n");
    project.write("lib/broken.c", "#error not for this chip\n");
    let run = project.run("test --coverage --no-corners");
    run.check(
        0,
        &["lib/alone.S 0/2 0.0% 0/2 0.0%", "lib/k.c 1/2 50.0%", "total 1/4 25.0%", "be built: [lib/broken.c]"],
    );
    assert!(gaps(&run).is_empty());
    let lcov = project.read(LCOV);
    assert_eq!(lcov.matches("SF:").count(), 2, "{lcov}");
    assert_eq!(records(&lcov, "k.c", "FNDA"), "0,beside 1,k");
    assert_eq!(records(&lcov, "alone.S", "BRDA"), "2,0,0,- 2,0,1,-");
}

#[test]
fn a_copy_of_a_branch_that_no_test_links_is_no_gap_of_the_tested_function() {
    let project = doubling("", "1, 2");
    project.write("crosscheck.toml", "library.sources = ['lib/*.c']");
    project.write("lib/odd.h", "static volatile int odd;\nstatic inline void note(int x) { if (x & 1) odd++; }\n");
    project.write("lib/k.c", "#include \"odd.h\"\nint k(int x) { note(x); return 2 * x; }\n");
    project.write("lib/other.c", "#include \"odd.h\"\nvoid other(int x) { note(x); }\n");
    let run = project.run("test --coverage --no-corners");
    assert!(gaps(run.check(0, &["lib/odd.h 1/1 100.0% 2/4 50.0%"])).is_empty(), "{}", run.text);
}

#[test]
fn corner_runs_count_and_a_sanitizer_changes_nothing() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "range = [1, 1000]", "range = [1, 1000000]");
    let rare =
        "{ static volatile int seen;\nif (len == 5 && (a[0] & a[1] & a[2] & a[3] & a[4]) == 1000000)\nseen++;\nwhile";
    project.write("neg/kernel.c", KERNEL.replace("{ while", rare));
    let is_missed =
        |flags: &str| gaps(&project.run(&format!("test --coverage {flags}"))).concat().contains(":4 seen++;");
    assert!(!is_missed(""));
    assert!(is_missed("--no-corners"));
    let plain = project.read(LCOV);
    assert!(is_missed("--no-corners --sanitizer all"));
    assert_eq!(project.read(LCOV), plain);
}

#[test]
fn every_core_counts_and_so_does_an_inlined_kernel() {
    let project = doubling("inline = true\nheaders = ['k.h']", "1, 2");
    let kernel = "#include <crosscheck.h>
static volatile int seen;
static void work(void *unused)
{
    if (xc_core_id() == 7)
        seen = 7;
    xc_team_barrier();
}
static inline __attribute__((always_inline)) int k(int x)
{
    if (x == 3)
        seen = 3;
    xc_team_fork(8, work, 0);
    return 2 * x;
}
";
    project.write("t/k.h", kernel);
    let run = project.run("test --coverage --no-corners");
    assert_eq!(gaps(&run), ["t/k.h:11 if (x == 3) <- never goes to line 12", "t/k.h:12 seen = 3;"], "{}", run.text);
    assert!(!run.text.contains("warning"), "{}", run.text);
    assert!(records(&project.read(LCOV), "k.h", "DA").contains("5,16 6,2 7,16"));
}

#[test]
fn a_crash_reaches_nothing_behind_it() {
    let project = doubling("sources = ['k.S']", "0");
    project.write("t/k.S", ".globl k\nk: nop\nlw a0, 0(a0)\nnop\nret\n");
    assert_eq!(gaps(project.run("test --coverage").check(1, &["1 crashed"])), ["t/k.S:4 nop", "t/k.S:5 ret"]);
}

#[test]
fn a_prebuilt_library_has_lines_only_with_debug_information() {
    let project = doubling("", "1, 2");
    project.write("k.c", IN_C);
    project.shell("$CC -O2 -c k.c && ar rcs bare.a k.o && $CC -O2 -g -c k.c && ar rcs full.a k.o");
    project.run("test --coverage --library full.a").check(0, &["k.c:5 seen = x;"]);
    project.run("test --fail-under 1 --library bare.a").check(3, &["no lines of 1 tested function: [k]", "needs -g"]);
}

#[test]
fn shards_add_up_to_the_whole_run() {
    let project = Project::samples();
    let test = "test testsets/dsp/dot testsets/dsp/fir --coverage";
    let whole = project.run(&format!("{test} --out whole"));
    for shard in 1..=3 {
        project.run(&format!("{test} --shard {shard}/3 --out s{shard}")).check(0, &[]);
        assert_ne!(project.read(&format!("s{shard}/lcov.info")), project.read("whole/lcov.info"));
    }
    let merged = project.run("merge s1 s2 s3 --out all --fail-under 10");
    assert_eq!(gaps(merged.check(0, &["total"])), gaps(&whole));
    assert_eq!(project.read("all/lcov.info"), project.read("whole/lcov.info"));
    project.run("merge s1 s2 s3 --out all --fail-under 99").check(3, &["under the 99%"]);

    project.run(&format!("{test} --shard 1/3 --fail-under 10")).check(2, &["cannot judge one shard"]);
    project.run(&format!("{} --shard 2/3 --out s2", test.replace("--coverage", ""))).check(0, &[]);
    project.run("merge s1 s2 s3 --out all").check(2, &["s2 was run without --coverage, and s1 with it"]);
    project.run("test testsets/dsp/fir --shard 1/1 --out s1").check(0, &[]);
    project.run("merge s1 --out all --fail-under 10").check(2, &["needs shards that were run with --coverage"]);
}

#[test]
fn a_source_as_other_editors_save_it_gives_the_same_gaps() {
    let project = doubling("sources = ['k.c']", "1, 2");
    let commented = [b"\xef\xbb\xbf/* gr\xf6\xdfer */ ", IN_C.replace('\n', "\r\n").as_bytes()].concat();
    project.write("t/k.c", commented);
    assert_eq!(
        gaps(&project.run("test --coverage")),
        ["t/k.c:4 if (x > 1000) <- never goes to line 5", "t/k.c:5 seen = x;"]
    );
}
