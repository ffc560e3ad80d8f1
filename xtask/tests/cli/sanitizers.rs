//! Each sanitizer catches a kernel whose results are right.

use crate::support::Project;

/// Version, kind, words of the message, and the text of the line, where that is not the version's own.
const WRONG: &[(&str, &str, &str, &str)] = &[
    ("reads_past", "access", "a read of 2 bytes at offset 6 of `a`, which has 6 bytes", ""),
    ("reads_before", "access", "at offset -2 of `a`", ""),
    ("reads_byte", "access", "a read of 1 byte at offset 6", ""),
    ("copies_past", "access", "a read of 7 bytes at offset 0 of `a`", ""),
    ("dma_past", "access", "a read of 12 bytes", ""),
    ("l1_past", "access", "offset 3 of an L1 allocation", ""),
    ("heap_past", "access", "a write of 1 byte at offset 3 of a heap allocation", ""),
    ("freed", "access", "which was freed", ""),
    ("global_past", "access", "offset 12 of the global `table`", ""),
    ("local_past", "access", "offset 12 of a local array, which has 12 bytes", ""),
    ("overflows", "operation", "signed overflow in an addition", ""),
    ("shifts", "operation", "a shift", ""),
    ("divides", "operation", "division by zero", ""),
    ("misaligned", "operation", "misaligned", ""),
    ("falls_off", "operation", "without returning", "/* falls_off"),
    ("reads_output", "value", "out[0] depends on what an output", ""),
    ("reads_local", "value", "depends on uninitialised", ""),
    ("reads_l1", "value", "depends on uninitialised", ""),
    ("makes_nan", "value", "spare[0] is NaN", ""),
    ("races", "race", "a write by core 0 at copy.c:", "int peek("),
    ("half_locked", "race", "by core 1", "/* half_locked"),
    ("strands", "race", "deadlock at a barrier", "/* strands"),
    ("clobbers", "abi", "s9 is not preserved", ""),
];

fn catches_all(platform: &str) {
    each_sanitizer_catches_its_kernels(&Project::fixture("sanitizers"), platform);
}

pub fn each_sanitizer_catches_its_kernels(project: &Project, platform: &str) {
    let run = project.test(&format!("--sanitizer all --platform {platform}"));
    assert_eq!(run.statuses("right"), "passed passed", "{}", run.text.chars().take(3000).collect::<String>());
    for (version, kind, words, line) in WRONG.iter().filter(|wrong| wrong.1 != "abi" || platform != "host") {
        let finding = run.finds(&format!("copy_{version}:len=3"), kind, words);
        assert_eq!(run.statuses(&format!("copy_{version}:")), "passed failed", "{version}");
        let line = if line.is_empty() { format!("VERSION({version},") } else { (*line).to_owned() };
        assert_eq!(finding["source"], project.line_of("copy.c", &line), "{version}");
    }
    assert_eq!(project.read(&format!("target/crosscheck/{platform}/bench.csv")).lines().count(), 1);
}

#[test]
fn on_qemu() {
    catches_all("qemu");
    let plain = Project::fixture("sanitizers").test("");
    assert!(plain.check(1, &["47 passed, 1 timed out"]).cases("right:len=3")[0]["stack_bytes"].as_u64() > Some(12));
}

#[test]
fn on_a_board() {
    catches_all("qemu-gdb");
}

#[test]
fn on_the_host() {
    catches_all("host");
    Project::simple().run("test --platform host --sanitizer 'asan|abi'").check(2, &["`abi` cannot run on host"]);
}

#[test]
#[ignore = "needs gvsoc"]
fn on_real_gvsoc() {
    catches_all("gvsoc");
}

#[test]
fn findings_can_be_listed_only_or_suppressed() {
    let project = Project::fixture("sanitizers");
    let flags = "-f 'reads_past|overflows' --sanitizer access,ubsan";
    let run = project.run(&format!("test {flags} --sanitizer-reporting report-only"));
    assert_eq!(run.check(0, &["4 passed", "NOTE access: a read", "NOTE operation"]).text.matches("NOTE").count(), 2);
    project
        .write("crosscheck.toml", "[[suppressions]]\nkind = 'access'\nfunction = 'copy_reads_.*'\nreason = 'padded'");
    project.run(&format!("test {flags}")).check(1, &["3 passed, 1 failed"]);
    project.write("crosscheck.toml", "[[suppressions]]\nkind = 'operation'\nfile = '*.c'\nreason = 'wraps'");
    assert_eq!(project.test(flags).statuses(""), "passed failed passed passed");
}

#[test]
fn the_samples_are_clean() {
    Project::samples().run("test testsets/dsp testsets/libc -d riscy --sanitizer all").check(0, &[]);
}

#[test]
fn no_number_of_suppressed_findings_hides_another() {
    let project = Project::simple();
    let noise: String = (1..=1100).map(|at| format!("    sink = most + {at};\n")).collect();
    let top = format!(
        "volatile int sink, most = 2147483647;\n__attribute__((noinline)) void noisy(void) {{\n{noise}}}\nvoid"
    );
    project.edit("neg/kernel.c", "{ while", "{ noisy(); if (len == 2) sink = most * 2; while");
    project.edit("neg/kernel.c", "void", &top);
    // So little memory leaves room for far fewer sites than there are.
    let small = "platforms.qemu.ram = { start = 0x80000000, bytes = 0x80000 }";
    project.write(
        "crosscheck.toml",
        format!("{small}\n[[suppressions]]\nkind = 'operation'\nfunction = 'noisy'\nreason = 'wraps'"),
    );
    let run = project.test("--sanitizer operation --set len=1,2");
    assert_eq!(run.statuses(""), "passed failed");
    run.finds("len=2", "operation", "signed overflow in a multiplication, 2147483647 * 2, in negate");
}

#[test]
fn each_bad_shift_has_its_own_words_and_its_operands() {
    let project = Project::scalar("sources = ['triple.c']");
    let kernel = "volatile int value[] = {-5, 1, 1, 3, -2147483647}, amount[] = {3, 32, -1, 30, 1};
volatile long long sink, wide = 5000000000;
int triple(int x) { if (x < 5) sink = value[x] << amount[x]; else sink = wide << 40; return 3 * x; }";
    project.write("triple.c", kernel);
    let flags = "--sanitizer operation --set n=0..5";
    for platform in ["qemu", "host"] {
        let run = project.test(&format!("{flags} --platform {platform}"));
        run.finds("n=0", "operation", "a left shift of a negative number, -5 << 3, in triple");
        run.finds("n=1", "operation", "a shift of 1 by 32, which is too far for 32 bits");
        run.finds("n=2", "operation", "a shift of 1 by -1, which is negative");
        run.finds("n=3", "operation", "signed overflow in a left shift, 3 << 30");
        run.finds("n=4", "operation", "signed overflow in a left shift, -2147483647 << 1");
        run.finds("n=5", "operation", "signed overflow in a left shift, 5000000000 << 40");
    }
    project.edit("triple.c", "{ if (x < 5)", "{ sink = value[0] << 1; if (x < 5)");
    project.test(flags).finds("n=1", "operation", "by 32");
    project.write(
        "crosscheck.toml",
        "[[suppressions]]\nkind = 'operation'\ncheck = 'shift_of_negative'\nreason = 'GCC defines it'",
    );
    assert_eq!(project.test(flags).statuses(""), "passed failed failed failed failed failed");
    project.write("crosscheck.toml", "library.flags = ['-fno-sanitize=shift-base']");
    assert_eq!(project.test(flags).statuses(""), "passed failed failed passed passed passed");
    project.write("crosscheck.toml", "library.flags = ['-fno-sanitize=all']");
    assert_eq!(project.test(flags).statuses(""), ["failed"; 6].join(" "));
}
