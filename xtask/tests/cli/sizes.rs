//! footprint.csv, worst.csv, the flags that gate on them, and budgets.

use crate::support::{Outcome, Project};

const FOOTPRINT: &str = "target/crosscheck/qemu/footprint.csv";

/// The sizes are known by construction: every instruction has four bytes, and so has every call.
const SIZED: &str = r#"
.option norvc
.macro function name
.section .text.\name, "ax"
.globl \name
\name:
.endm
function triple
    addi sp, sp, -32; sw ra, 0(sp); call helper; call helper; lw ra, 0(sp); addi sp, sp, 32
    slli t0, a0, 1; add a0, a0, t0; ret
function helper
    lui t0, %hi(table); lui t0, %hi(counter); ret
function by_pointer
    nop; ret
function unused
    lui t0, %hi(large); call helper; ret
.section .rodata.table, "a"
table: .word by_pointer, table, 0
.section .bss.counter, "aw", @nobits
counter: .zero 100
.section .rodata.large, "a"
large: .zero 5000
"#;

fn sized() -> Project {
    let project = Project::scalar("sources = ['sized.S']");
    project.write("sized.S", SIZED);
    project
}

fn sizes(project: &Project, function: &str) -> Vec<u64> {
    let csv = project.read(FOOTPRINT);
    let row = csv.lines().find(|line| line.starts_with(&format!("{function},"))).unwrap_or_else(|| panic!("{csv}"));
    row.split(',').skip(2).map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn a_footprint_has_all_that_a_function_pulls_in_and_nothing_else() {
    let project = sized();
    project.run("test").check(0, &[]);
    let expected = "name,device,code_bytes,data_bytes,stack_bytes\ntriple,riscy,56,112,32\n";
    assert_eq!(project.read(FOOTPRINT), expected);

    project.shell("$CC -c sized.S && ar rc libsized.a sized.o");
    project.edit("testset.toml", "sources = ['sized.S']", "");
    project.run("test --library libsized.a").check(0, &[]);
    assert_eq!(project.read(FOOTPRINT), expected);
    project.run("test --library libsized.a --sanitizer abi").check(0, &[]);
    assert_eq!(project.read(FOOTPRINT).lines().count(), 1);
}

/// The linker is the judge here. It links the function alone, and may shorten some calls by two bytes.
#[test]
fn a_footprint_with_libraries_is_what_the_linker_keeps() {
    let project = Project::scalar("sources = ['triple.c']\ndevices = ['ibex']");
    let kernel = "#include <math.h>\nvolatile float sink;\nint triple(int x) { sink = expf(x) / x; return 3 * x; }";
    project.write("triple.c", kernel);
    project.run("test").check(0, &[]);
    project.write("alone.ld", "SECTIONS { . = 0x80000000; .text : { *(.text .text.*) } /DISCARD/ : { *(.eh_frame) } }");
    project.shell(
        "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -O2 -ffunction-sections -c triple.c --specs=picolibc.specs
        riscv64-unknown-elf-gcc -march=rv32im -mabi=ilp32 --specs=picolibc.specs -nostartfiles -T alone.ld \
            -Wl,--gc-sections,-etriple triple.o -lm -o alone",
    );
    let listing = Outcome::of(project.program("riscv64-unknown-elf-size").args(["-A", "alone"])).text;
    let text: u64 = listing.split_once(".text ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    let code = sizes(&project, "triple")[0];
    assert!(text > 3000 && code.abs_diff(text) * 50 < text, "{code} against {text}");
}

#[test]
fn a_team_and_a_headers_function_have_sizes_without_the_harness() {
    let project = Project::scalar("headers = ['triple.h']\ninclude = ['.']");
    let header = "#include <crosscheck.h>\nstatic inline int triple(int x) { xc_team_barrier(); return 3 * x; }";
    project.write("triple.h", header);
    project.run("test").check(0, &[]);
    assert!(matches!(sizes(&project, "triple")[..], [10..60, 0, 1..64]), "{}", project.read(FOOTPRINT));
}

#[test]
fn view_and_compare_show_sizes_and_gate_on_them() {
    let project = sized();
    project.run("test --out old").check(0, &[]);
    project.run("bench view old --limit code_bytes=56").check(0, &["triple riscy 56 112 32"]);
    project.run("bench view old/footprint.csv --limit stack_bytes=31").check(3, &["stack_bytes 32 > 31"]);
    project.run("bench view old --limit cycles=1").check(2, &["write code_bytes, data_bytes or stack_bytes"]);

    project.edit("sized.S", ".zero 100", ".zero 128");
    project.run("test").check(0, &[]);
    project.run("bench compare old --fail-above 0").check(0, &["56 (same) 112 -> 140 (+25.00%) 32 (same)"]);
    project.run("bench compare old --fail-above-size 25").check(0, &["0 of 1 footprint rose"]);
    let regression = "regression in size: triple on riscy: data_bytes 112 -> 140";
    project.run("bench compare old --fail-above-size 24").check(3, &[regression]);
    project.run("bench compare old --limit data_bytes=139").check(3, &["data_bytes 140 > 139"]);
    project.shell("rm old/bench.csv old/footprint.csv && cp old/bench_*.csv lone.csv");
    let dated = std::fs::read_dir(project.path("old")).unwrap().flatten().map(|file| file.file_name());
    let dated = dated.map(|name| name.into_string().unwrap()).find(|name| name.starts_with("bench_")).unwrap();
    project.run(&format!("bench compare old/{dated} --fail-above-size 24")).check(3, &[regression]);

    project.shell("cp lone.csv bench.csv && echo shoe,size > footprint.csv");
    project.run("bench view bench.csv").check(0, &["3 rows"]);
    project.shell("rm bench.csv");

    // A gate that has nothing to judge does not pass.
    project
        .run("bench compare lone.csv --fail-above-size 1")
        .check(2, &["no footprint.csv beside it", "nothing to judge"]);
    project.run("bench view lone.csv --limit code_bytes=1").check(2, &["nothing to judge"]);
    project.write("saved.csv", "\u{feff}Sizes\r\n\r\nName;Device;Code Bytes;Data Bytes\r\ntriple;riscy;56;140\r\n");
    project.run("bench compare saved.csv --fail-above-size 0").check(2, &["cannot judge triple on riscy"]);
    project.run("bench compare saved.csv").check(0, &["56 (same) 140 (same) absent -> 32"]);
}

/// A loop runs `x` times, and `x` is random.
fn with_trials() -> Project {
    let project = Project::scalar("sources = ['triple.c']\ntrials = 6\ncorners = false");
    project.write("triple.c", "int triple(int x) { for (volatile int i = 0; i < x; i++) {} return 3 * x; }");
    project.edit("testset.toml", r#"value = "n""#, "range = [1, 1000]");
    project
}

#[test]
fn the_worst_trial_has_a_file_and_a_gate() {
    let project = with_trials();
    let run = project.test("--out old");
    let lines = project.read("old/worst.csv");
    assert_eq!(lines.lines().count(), 4);
    for (n, line) in (1..).zip(lines.lines().skip(1)) {
        let counts =
            Vec::from_iter(run.cases(&format!("n={n}")).iter().map(|case| case["counters"]["instructions"].as_u64()));
        let most = counts.iter().max().unwrap();
        let trial = counts.iter().position(|count| count == most).unwrap();
        assert_eq!(line, format!("triple,riscy,n={n},,{},,,,,,,{trial},6", most.unwrap()));
    }

    // Only values of x that no trial 0 has get slower. A round takes five instructions or more.
    let first_trials = run.cases("trial=0").into_iter().map(|case| case["counters"]["instructions"].as_u64().unwrap());
    let slow_from = first_trials.max().unwrap() / 5;
    project.edit(
        "triple.c",
        "return",
        &format!("if (x > {slow_from}) for (volatile int i = 0; i < 900; i++) {{}} return"),
    );
    project.run("test --out new").check(0, &[]);
    project.run("bench compare old new --fail-above 20").check(0, &["the worst of each case's trials"]);
    project.run("bench compare old new --fail-above-worst 20").check(3, &["regression in the worst trial: triple"]);
    project.run("bench compare old old --fail-above-worst 0").check(0, &["0 of 3 worst trials rose"]);
}

#[test]
fn shards_give_the_files_of_the_whole_run() {
    let project = with_trials();
    project.run("test --out whole").check(0, &[]);
    for shard in 1..=4 {
        project.run(&format!("test --shard {shard}/4 --out {shard}")).check(0, &[]);
    }
    project.run("merge 1 2 3 4 --out merged").check(0, &[]);
    for name in ["worst.csv", "footprint.csv"] {
        assert_eq!(project.read(&format!("merged/{name}")), project.read(&format!("whole/{name}")));
    }
}

#[test]
fn a_case_may_reach_each_budget_but_not_exceed_it() {
    let project = sized();
    let testset = project.read("testset.toml");
    let budget = |entries: &str| project.write("testset.toml", format!("budget = {{ {entries} }}\n{testset}"));
    let exact = [("instructions", 15), ("code_bytes", 56), ("data_bytes", 112), ("stack_bytes", 32)];
    budget(&exact.map(|(name, most)| format!("{name} = {most}")).join(", "));
    assert!(!project.run("test").check(0, &["3 passed"]).text.contains("budget"));
    for (name, most) in exact {
        budget(&format!("{name} = '{most} + n - 2'"));
        let run = project.test("");
        assert_eq!(run.statuses(""), "failed passed passed");
        let words = format!("{name}: {most} is over the budget of {}, by 1", most - 1);
        assert_eq!(run.finds("n=1", "budget", &words)["source"], "testset.toml:1");
    }
    assert_eq!(sizes(&project, "triple"), [56, 112, 32]);
    project.run("debug .:riscy:triple:n=1").check(1, &["over the budget", "there is no reproducer"]);

    budget("cycles = 1, stack_bytes = 1");
    let unchecked = "has not measured cycles and stack_bytes, so that part of the budget is not checked in 3 cases";
    project.run("test --sanitizer abi").check(0, &[unchecked]);
    budget("cycles = 1");
    project.run("test").check(0, &["has not measured cycles"]);
    project.run(&format!("test {}", crate::rtl::ON_RTL)).check(1, &["cycles: ", "is over the budget of 1"]);
    budget("cylces = 1");
    project.run("test").check(1, &["testset.toml:1", "did you mean `cycles`"]);
    budget("cycles = 'n - 2'");
    project.run("test").check(1, &["-1 is no budget for cycles"]);
}

#[test]
fn a_budget_holds_for_every_trial() {
    let project = with_trials();
    let first = project.test("--set n=1").cases("");
    let counts = Vec::from_iter(first.iter().map(|case| case["counters"]["instructions"].as_u64().unwrap()));
    let most = counts.iter().max().unwrap() - 1;
    project.write("testset.toml", format!("budget.instructions = {most}\n{}", project.read("testset.toml")));
    project.run("test --set n=1").check(1, &["5 passed, 1 failed"]);
}

/// Only the top of the array is written, so the paint below it stays.
#[test]
fn a_frame_counts_whole_however_little_of_it_is_written() {
    let project = Project::scalar("sources = ['triple.c']\nbudget.stack_bytes = 5100");
    let kernel = "#define KEEP(array) __asm__ volatile(\"\" : : \"r\"(array))
__attribute__((noinline)) static int leaf(int x) { volatile char spare[5000]; KEEP(spare); spare[4999] = x; return spare[4999]; }
__attribute__((noinline)) int last(int x) { volatile int few[4]; few[3] = leaf(x); return 3 * few[3]; }
int triple(int x) { volatile char own[3000]; own[2999] = x; return last(own[2999]); }";
    project.write("triple.c", kernel);
    for settings in ["", "devices.riscy.compiler = 'clang-19'", "devices.riscy.march = 'rv64imafdc'"] {
        project.write("crosscheck.toml", settings);
        // `triple` has given its own frame back before it jumps to `last`.
        project.run("test").check(0, &[]);
        assert!((5016..5100).contains(&sizes(&project, "triple")[2]), "{}", project.read(FOOTPRINT));
    }
    project.edit("triple.c", "return last(own[2999]);", "return last(own[2999]) + own[2999] - x;");
    project.test("").finds("n=1", "budget", "stack_bytes: 80");
}

#[test]
fn a_macro_has_no_size_of_its_code_and_keeps_no_other_function_from_its_limit() {
    let project = Project::scalar("headers = ['triple.h']\ninclude = ['.']\ninline = true");
    project.write("triple.h", "#define triple(x) (3 * (x))");
    project.add_simple("neg");
    project.run("test").check(0, &[]);
    assert!(project.read(FOOTPRINT).contains("\ntriple,riscy,,,0\n"));
    project.run("bench view --limit code_bytes=100").check(0, &[]);
    project.run("bench view --limit code_bytes=100 -f triple").check(2, &["nothing to judge"]);
}
