//! `profile` counts exactly what bench.csv counts, and says which line has changed.

use super::doubling;
use crate::support::{Outcome, Project, repository};

const CALLGRIND: &str = "target/crosscheck/qemu/profile.callgrind";
const IN_ASSEMBLY: &str = "    .globl k
k:
    mv t2, ra
    mv t0, a0
1:  jal step
    addi t0, t0, -1
    bnez t0, 1b
    mv ra, t2
    j last
    .globl step
step:
    addi a0, a0, 1
    .globl last
last:
    ret
";
const WITH_CALLS: &str = "#include <string.h>
static volatile int scale = 1;
static char bytes[64];
static inline int scaled(int x) { return x * scale; }
static __attribute__((noipa)) int depth(int x) { return x ? scaled(depth(x - 1)) + 1 : 0; }
int k(int x)
{
    int sum = 0;
    memset(bytes, 0, 60 * scale);
    for (int i = 0; i < x; i++)
        sum += scale;
    return sum + depth(x) + bytes[x];
}
";

/// Profiles a case on one core, checks the total against all other accounts of it, and gives the profile.
#[track_caller]
fn check_total(project: &Project, id: &str) -> Outcome {
    let counted = project.test(&format!("--case '{id}'")).cases("")[0]["counters"]["instructions"].as_u64().unwrap();
    let run = project.run(&format!("profile '{id}'"));
    run.check(0, &[&format!("{id}: {counted} instructions\n\n")]);
    let file = project.read(CALLGRIND);
    assert!(file.contains(&format!("\nsummary: {counted}\n")));
    let lines: Vec<&str> = file.lines().collect();
    let own_costs = lines.windows(2).filter(|pair| pair[1].starts_with("0x") && !pair[0].starts_with("calls="));
    assert_eq!(own_costs.map(|pair| pair[1].rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum::<u64>(), counted);
    run
}

#[test]
fn each_line_of_assembly_has_its_exact_count() {
    let project = doubling("sources = ['k.S']", "10");
    project.write("t/k.S", IN_ASSEMBLY);
    let run = check_total(&project, "t:riscy:k:n=10");
    run.check(0, &["55 instructions", "k 34 61.8% 55 1\n", "10 18.2% 30 5 1: jal step", "11 20.0% 15 ret"]);
    project.run("profile t:riscy:k:n=10 --asm").check(0, &["t/k.S:7 bnez t0, 1b\n 10 8", " bnez t0,8"]);
}

#[test]
fn callees_inlined_functions_and_recursion_are_counted_once() {
    let project = doubling("sources = ['k.c']", "7");
    project.write("t/k.c", WITH_CALLS);
    let run = check_total(&project, "t:riscy:k:n=7");
    let row = |name: &str| Vec::from_iter(run.text.lines().find(|line| line.starts_with(name)).unwrap().split(' '));
    let number = |name: &str, column: usize| row(name)[column].parse::<u64>().unwrap();
    assert_eq!([row("k ")[4], row("depth ")[4], row("scaled ")[4], row("memset ")[4]], ["1", "8", "inlined", "1"]);
    assert_eq!(number("depth ", 3), number("depth ", 1) + number("scaled ", 1));
    assert_eq!(number("k ", 3), number("k ", 1) + number("depth ", 3) + number("memset ", 1));

    let annotated = Outcome::of(project.program("callgrind_annotate").args(["--inclusive=yes", CALLGRIND]));
    annotated.check(0, &["PROGRAM TOTALS", "t/k.c:depth", "=> ???:memset (1x)", "sum += scale;"]);
    assert!(!annotated.text.contains("WARNING"), "{}", annotated.text);
}

#[test]
fn the_total_is_the_benchmarks_for_every_kind_of_call() {
    let samples = Project::samples();
    for function in ["fir_f32", "fft_q16", "memmove", "expf"] {
        let listed = samples.run(&format!("list -f '{function}$'"));
        check_total(&samples, listed.stdout.lines().last().unwrap());
    }
    check_total(&samples, "testsets/dsp/dot:riscy:dsp_dot_i16_parallel:len=33,cores=1");

    let project = doubling("inline = true\nheaders = ['k.h']", "7");
    project.write("t/k.h", WITH_CALLS.replace("int k(", "static inline __attribute__((always_inline)) int k("));
    check_total(&project, "t:riscy:k:n=7").check(0, &["k in t/k.h", "sum += scale;"]);
    project.write("t/k.h", "#include <crosscheck.h>\n#define k(x) (xc_counter(1), 2 * (x))");
    check_total(&project, "t:riscy:k:n=7");
    project.write("crosscheck.toml", "library.flags = ['-O2', '-mno-relax', '-msave-restore']");
    project.write("t/k.h", WITH_CALLS.replace("int k(", "static inline __attribute__((always_inline)) int k("));
    check_total(&project, "t:riscy:k:n=7");
}

#[test]
fn a_team_shows_the_work_of_every_core() {
    let project = doubling("sources = ['k.c']", "4");
    let kernel = r#"#include <crosscheck.h>
static __attribute__((noipa)) void spin(unsigned rounds)
{ __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(rounds)); }
static void work(void *unused)
{
    spin(1000 * (xc_core_id() + 1));
    xc_team_barrier();
    spin(500);
}
int k(int x) { xc_team_fork(x, work, 0); xc_team_fork(2, work, 0); return 2 * x; }
"#;
    project.write("t/k.c", kernel);
    let run = project.run("profile t:riscy:k:n=4");
    run.check(0, &["on 4 cores", "core 0 1 2 3", "spin 32012 ", " 32012 12\n"]);
    let cores = run.text.lines().find_map(|line| line.strip_prefix("instructions ")).unwrap();
    let thousands: Vec<u64> = cores.split(' ').map(|count| count.parse::<u64>().unwrap() / 1000).collect();
    assert_eq!(thousands, [6, 10, 7, 9]);
    let total = run.text.split(' ').nth(1).unwrap();
    run.check(0, &[&format!("% {total} 1\n")]);
}

#[test]
fn a_slowed_line_leads_although_it_has_moved() {
    let project = doubling("sources = ['k.c']", "50");
    project.write("t/k.c", WITH_CALLS);
    project.run("test --out old").check(0, &[]);
    let slowed =
        format!("/* These\n lines\n are new. */\n{}", WITH_CALLS.replace("+= scale;", "+= scale * scale / scale;"));
    project.write("t/k.c", &slowed);
    project.run("test").check(0, &[]);

    // The commands that the gate prints lead to the line.
    let gate = project.run("bench compare old/bench.csv --fail-above 1");
    gate.check(3, &["to see which lines of k on riscy"]);
    let command = |remark: &str| {
        let line = gate.stdout.lines().find(|line| line.ends_with(remark)).unwrap();
        line.trim().strip_prefix("crosscheck ").unwrap().to_owned()
    };
    project.write("t/k.c", WITH_CALLS);
    project.run(&command("# on the old code")).check(0, &[]);
    project.run(&command("# on the new code")).check(0, &["+0 (+0.0%)", "no line has changed"]);
    project.write("t/k.c", &slowed);
    let run = project.run(&command("# on the new code"));
    let first = run.text.lines().skip_while(|line| !line.contains("change old new")).nth(1).unwrap();
    assert!(
        first.starts_with(" +") && first.ends_with("t/k.c:14 (was line 11) sum += scale * scale / scale;"),
        "{}",
        run.text
    );

    assert!(!project.run("bench compare old/bench.csv --fail-above 900").check(0, &[]).text.contains("profile"));
    project.shell("cp target/crosscheck/qemu/bench.csv new.csv && rm -r target old/report.json");
    project
        .run("bench compare old/bench.csv new.csv --fail-above 1")
        .check(3, &["list --function '^k$'", "profile ID --out"]);
}

#[test]
fn the_gate_names_the_testset_that_has_slowed_and_each_runs_own_flags() {
    let mut project = doubling("sources = ['k.c']", "5");
    project.write("t/k.c", WITH_CALLS);
    project.shell("cp -r t u");
    project.run("test --out old").check(0, &[]);
    project.edit("u/k.c", "+= scale;", "+= scale * SCALE;");
    project.env.push(("TFLAGS", "-DSCALE=scale".to_owned()));
    project.run("test").check(0, &[]);
    let commands =
        ["\n crosscheck profile u:riscy:k:n=5 --out", "\n TFLAGS=-DSCALE=scale crosscheck profile u:riscy:k:n=5"];
    project.run("bench compare old/bench.csv --fail-above 1").check(3, &commands);
}

#[test]
fn a_function_has_one_row_under_the_name_that_its_source_gives() {
    let project = doubling("sources = ['k.cpp']", "1");
    let kernel = "template <class T> __attribute__((noipa)) T twice(T x) { return x + x; }
extern \"C\" int k(int x) { return twice(x); }";
    project.write("t/k.cpp", kernel);
    check_total(&project, "t:riscy:k:n=1").check(0, &["\nint twice<int>(int) 2 "]);
    let annotated =
        Outcome::of(project.program("callgrind_annotate").args(["--inclusive=yes", "--auto=no", CALLGRIND]));
    assert_eq!(annotated.text.matches("twice<int>").count(), 1, "{}", annotated.text);

    let project = doubling("headers = ['k.h']\ninline = true", "3");
    project.write(
        "t/k.h",
        "static inline int k(int x) { int sum = 0; for (volatile int i = 0; i < 2; i++) sum += x; return sum; }",
    );
    let run = check_total(&project, "t:riscy:k:n=3");
    let total = run.text.split(' ').nth(1).unwrap();
    run.check(0, &[&format!("calls\nk {total} 100.0% {total} 1\n\n")]);
}

#[test]
fn a_stored_baseline_opens_and_a_wrong_one_is_refused() {
    let project = doubling("sources = ['k.S']", "10");
    project.write("t/k.S", IN_ASSEMBLY);
    let stored =
        std::fs::read_to_string(repository().join("xtask/tests/fixtures/stored-v1/profile.callgrind")).unwrap();
    let against = |text: &str| {
        project.write("old", text);
        project.run("profile t:riscy:k:n=10 --baseline old")
    };
    against(&stored).check(0, &["the baseline has 55: +0", "no line has changed"]);
    against(&format!("\u{feff}{}", stored.replace('\n', "\r\n"))).check(0, &["no line has changed"]);
    against(&stored.replace("n=10", "n=9")).check(0, &["the baseline is of another case, t:riscy:k:n=9"]);
    against("events: Ir\n").check(2, &["not a whole profile of crosscheck's"]);
    against(&stored.replace("profile.v1", "profile.v9")).check(2, &["this release reads crosscheck.profile.v1"]);
    against(stored.trim_end().rsplit_once('\n').unwrap().0).check(2, &["source lines, and not"]);
    against(&stored[..stored.len() - 9]).check(2, &[&format!("old:{}: ", stored.lines().count()), "damaged"]);
}

#[test]
fn a_case_that_fails_says_so() {
    let project = doubling("sources = ['k.c']", "1");
    project.write("t/k.c", "int k(int x) { return x; }");
    project.run("profile t:riscy:k:n=1").check(1, &["FAIL t:riscy:k:n=1", "1 instruction\n"]);
    project.write("t/k.c", "int k(int x) { return *(volatile int *)(x - 1); }");
    project.run("profile t:riscy:k:n=1 --baseline target/crosscheck/qemu").check(1, &["CRASH"]);
    assert!(project.path(CALLGRIND).exists());
    project.run("profile t:riscy:k:n=1").check(1, &["CRASH", "there is no profile"]);
    assert!(!project.path(CALLGRIND).exists());
    project.run("profile t:riscy:k:n=1 --sanitizer access").check(2, &["take out --sanitizer"]);
    project.write("t/k.c", "int k(int x) { return y; }");
    project.run("profile t:riscy:k:n=1").check(2, &["undeclared"]);
}
