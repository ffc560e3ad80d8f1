//! Instruction tests and interleaving tests.

use std::sync::atomic::Ordering::Relaxed;

use crate::openocd::{Peer, Script};
use crate::support::Project;

fn with_cases(cases: &str) -> Project {
    let project = Project::new();
    project.write("testset.toml", format!("kind = 'isa'\ncases = [\n{cases}\n]"));
    project
}

#[test]
fn the_suite_passes_and_covers_every_instruction() {
    let project = Project::samples();
    let report = project.test("testsets/isa").check(0, &[]).report();
    // Nine cases of the C extension are for RV32 alone, and eight of those need the FPU that ibex lacks.
    assert_eq!((&report["uncovered"], &report["counts"]["skipped"]), (&serde_json::json!([]), &17.into()));
    project.run("test testsets/isa -f ^mul").check(0, &["no case covers", " div divu rem remu "]);
    project
        .run("test testsets/isa testsets/interleave --platform host")
        .check(4, &["runs no instruction tests", "cannot step"]);
}

#[test]
fn what_is_not_named_must_be_unchanged_and_a_fault_costs_one_case() {
    let project = with_cases(
        "{ name = 'value', asm = 'li a0, 5', end = { a0 = 6 } },
        { name = 'register', asm = 'li s2, 0', end = {} },
        { name = 'float', asm = 'fmv.w.x f7, x0', end = {} },
        { name = 'byte', asm = 'sh x0, -2(x1)', start.x1 = 'data', end = {} },
        { name = 'traps', asm = 'ecall', end = {} },
        { name = 'no_trap', asm = 'nop', end.trap = 'ecall' },
        { name = 'runaway', asm = 'j .', end = {} },
        { name = 'typo', asm = 'addd x1, x1, x1', end = {} },
        { name = 'label', asm = 'j nowhere', end = {} },
        { name = 'right', asm = 'la a0, here; here: li a1, 1', end = { a0 = 'code + 8', a1 = 1 } },
        { name = 'again', asm = 'here: nop', end = {} },",
    );
    let run = project.test("--timeout 1");
    assert_eq!(run.statuses(""), "failed failed failed failed failed failed timed_out error error passed passed");
    for (name, part) in
        [("value", "x10"), ("register", "x18"), ("float", "f7"), ("byte", "data[-2]"), (":traps", "trap")]
    {
        assert_eq!(run.finds(name, "state", "expected")["arg"], part);
    }
    assert_eq!(run.finds("typo", "build", "addd")["source"], project.line_of("testset.toml", "typo"));
    project.run("check").check(1, &["addd", "nowhere"]);
}

#[test]
fn an_expectation_that_could_not_fail_is_refused_or_checked() {
    let overlap = "{ name = 'a', asm = 'nop', start.memory.0 = '00 11', end.memory = { 0 = '00 BYTE', 1 = '11' } }";
    with_cases(&overlap.replace("BYTE", "11")).run("test").check(0, &["1 passed"]);
    with_cases(&overlap.replace("BYTE", "ff")).run("test").check(1, &["data[1] is named twice, as ff and as 11"]);
    with_cases("{ name = 'a', asm = 'li a0, 1', end.pc = 'code' }").run("test").check(1, &["ends where it starts"]);
    let project = with_cases(
        "{ name = 'strays', asm = 'j . + 64; .word 0', end.trap = 'illegal_instruction' },
        { name = 'stays', asm = 'nop; .word 0', end.trap = 'illegal_instruction' },
        { name = 'in_data', asm = 'jr x1', start = { x1 = 'data', memory.0 = [0] }, end.trap = 'illegal_instruction' },",
    );
    assert_eq!(project.test("").statuses(""), "failed passed passed");
}

#[test]
fn no_case_sees_the_reservation_or_the_csrs_of_another() {
    let project = with_cases(
        "{ name = 'lr', asm = 'lr.w x0, (x1)', start = { x1 = 'data', memory.0 = [0] }, end = {} },
        { name = 'sc', asm = 'sc.w x2, x2, (x1); snez x2, x2', start = { x1 = 'data', memory.0 = [0] }, end.x2 = 1 },
        { name = 'write', asm = 'csrwi mscratch, 5; csrr x1, mscratch', end.x1 = 5 },
        { name = 'read', asm = 'csrr x1, mscratch', end.x1 = 0 },
        { name = 'trap', asm = 'ecall', end.trap = 'ecall' },
        { name = 'epc', asm = 'csrr x1, mepc', end.x1 = 0 },",
    );
    project.run("test").check(0, &["6 passed"]);
}

#[test]
fn a_server_that_is_not_ours_keeps_its_connection_and_the_core_is_reset() {
    let project = with_cases(
        "{ name = 'first', asm = 'nop', end = {} },
        { name = 'csr', asm = 'csrwi mscratch, 5; csrr x1, mscratch', end.x1 = 5 },
        { name = 'last', asm = 'nop', end = {} },",
    );
    let peer = Peer::start(Script::default());
    let board = format!("gdb = '{}'\nram = {{ start = 0x80000000, bytes = 0x10000 }}", peer.address);
    project.write("crosscheck.toml", format!("[platforms.board]\n{board}"));
    project.run("test --platform board").check(0, &["3 passed"]);
    assert_eq!([&peer.script.connections, &peer.script.resets].map(|count| count.load(Relaxed)), [1, 3]);
}

#[test]
fn implementations_check_each_other() {
    let project =
        with_cases("{ name = 'sum', asm = 'add x3, x1, x2', start = { x1 = 'a', x2 = 1 }, sweep.a = [1, 0x1233] }");
    project.run("test").check(1, &["checks nothing", "--oracle"]);
    let peer = Peer::start(Script { corrupts: Some("34120000"), ..Script::default() });
    let stub = format!(
        "[platforms.stub]\nextends = 'board'\ngdb = '{}'\nram = {{ start = 0x80000000, bytes = 0x10000 }}",
        peer.address
    );
    // Without its twin, QEMU takes the routine that gvsoc needs.
    project.write(
        "crosscheck.toml",
        format!("devices = ['ibex']\n{stub}\n[platforms.plain]\nextends = 'qemu'\nargs = {QEMU:?}"),
    );
    project.run("test --oracle plain").check(0, &["2 passed"]);
    let run = project.test("--oracle plain --oracle stub");
    assert_eq!(run.statuses(""), "passed failed");
    run.check(1, &["qemu-gdb plain stub\n x3 0x00001234 0x00001234 0x00001235"]);
}

const QEMU: [&str; 11] = [
    "-M",
    "virt",
    "-bios",
    "none",
    "-nodefaults",
    "-display",
    "none",
    "-semihosting",
    "-device",
    "loader,file={elf},cpu-num=0",
    "-no-reboot",
];

#[test]
#[ignore = "needs gvsoc"]
fn real_gvsoc_passes_the_suite_but_for_one_case() {
    // gvsoc lets a write to mhartid pass, on both of its cores.
    let run = Project::samples().run("test testsets/isa --platform gvsoc");
    run.check(1, &["3132 passed, 2 failed", "write_to_read_only_csr", "1 more case like it"]);
}

#[test]
fn each_broken_twin_fails_at_its_line() {
    Project::samples().run("test testsets/interleave").check(0, &["20 passed"]);
    wrong_interleavings_fail(&Project::fixture("interleave"), true);
}

pub fn wrong_interleavings_fail(project: &Project, has_gcc: bool) {
    let run = project.test("");
    let mut twins = vec![("counter", "failed failed"), ("flags", "failed failed"), ("seqlock", "failed failed")];
    // Only GCC has a flag that lets it invent a store.
    if has_gcc {
        twins.push(("speculation", "passed failed"));
    }
    for (name, statuses) in twins {
        assert_eq!(run.statuses(&format!("{name}:riscy")), statuses);
        let finding = run.cases(&format!("{name}:riscy"))[1]["findings"][0].clone();
        assert_eq!(finding["source"], project.line_of(&format!("{name}.c"), "/* wrong"), "{finding}");
        assert!(
            finding["kind"] == "step" && finding["detail"].as_str().unwrap().lines().last().unwrap().contains(" s"),
            "{finding}"
        );
    }
}

#[test]
fn schedules_expectations_and_faults() {
    let project = Project::fixture("interleave");
    project.edit("counter.testset.toml", "function", "schedule = 'each_point'\nfunction");
    project.test("-f increment").finds("O2", "step", "acts just before step");
    project.edit("speculation.testset.toml", "function", "expect = 'fail'\nfunction");
    assert_eq!(project.test("-f positive").statuses(""), "failed passed");
    project.edit("flags.c", "flags.ready = 1;", "for (;;);");
    let run = project.test("-f ready --timeout 1");
    assert_eq!(run.statuses(""), "timed_out timed_out");
    assert_eq!(run.finds("O0", "timeout", " steps")["source"], project.line_of("flags.c", "for (;;);"));
    project.edit("flags.c", "for (;;);", "__builtin_trap();");
    assert_eq!(project.test("-f ready").statuses(""), "crashed crashed");
}

/// The other thread counts too. `add` is the function's own increment.
fn counting(body: &str, add: &str) -> Project {
    let project = Project::new();
    let keys = "kind = 'interleave'\nsources = ['a.c']\nfunction = 'f'\noptimize = ['-O2']\nrest_after = 20";
    project.write("testset.toml", keys);
    let source = format!(
        "volatile int n, others, word, mine;
        static inline void add(void) {{ {add}; mine++; }}
        void f(void) {{ {body} }}
        void other_threads(void) {{ n++; others++; word++; }}
        int step_verify(void) {{ return 0; }}
        int final_verify(void) {{ return n != others + mine; }}"
    );
    project.write("a.c", source);
    project
}

#[test]
fn no_race_hides_where_the_other_thread_rests() {
    let after_a_starved_loop = "int old = word; while (!__atomic_compare_exchange_n(&word, &old, 0, 0, 0, 0)); add();";
    // The same instructions harm nothing in the first round, and are racy in the second, which falls in a rest.
    let in_a_later_round = "static volatile int spare; volatile int *volatile at = &spare;
        for (volatile int i = 0; i < 2; i++) { BUMP; at = &n; } mine++;";
    for (bump, status, count) in [("n++", 1, "1 failed"), ("__atomic_fetch_add(&n, 1, 0)", 0, "1 passed")] {
        counting(after_a_starved_loop, bump).run("test --timeout 2").check(status, &[count]);
        let body = in_a_later_round.replace("BUMP", &bump.replace('n', "(*at)"));
        counting(&body, "").run("test --timeout 2").check(status, &[count]);
    }
}

#[test]
fn a_slow_link_is_no_hang_and_a_hook_that_hangs_is_named() {
    let project = counting("for (int i = 0; i < 10; i++) add();", "__atomic_fetch_add(&n, 1, 0)");
    project.edit("testset.toml", "rest_after = 20", "");
    // Each call of the hook takes millions of instructions, so some 75 steps take longer than the limit.
    project.edit("a.c", "word++;", "for (word = 0; word < 3000000; word++);");
    project.run("test --timeout 1").check(0, &["1 passed"]);
    project.edit("a.c", "word < 3000000", "");
    project.test("--timeout 1").finds("O2", "timeout", "a hook did not return within 1 s; it was in other_threads");
}

#[test]
fn the_other_thread_leaves_float_registers_and_the_rounding_mode_alone() {
    let project = Project::new();
    project.write("testset.toml", "kind = 'interleave'\nsources = ['a.c']\nfunction = 'f'\n");
    let source = r#"volatile float one = 1, three = 3, result;
volatile int late;
void f(void) { late = 1; late = 2; float third = one / three; late = 3; result = third; }
void other_threads(void)
{
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17\n fmv.w.x f\\n, zero\n .endr\n fsrmi 1");
}
int step_verify(void) { return 0; }
int final_verify(void) { return result != 1.0f / 3; }
"#;
    project.write("a.c", source);
    project.run("test").check(0, &["2 passed"]);
    project.edit("a.c", "{ late = 1;", "{ __asm__ volatile(\"fsrmi 1\" ::: \"memory\");");
    project.run("test").check(1, &["2 failed", "final_verify() gives 1"]);
}
