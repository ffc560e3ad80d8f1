//! The sanitizer `access` catches what the compiler cannot instrument.

use crate::support::{KERNEL, Project};

/// The version, words of the finding, its file, and the text of its line where that is not the version's own.
const WRONG: &[(&str, &str, &str, &str)] = &[
    ("assembly_reads", "a read of 1 byte at offset 3 of `a`, which has 3 bytes, in peek", "peek.S", "# peek"),
    ("assembly_reads", "the instruction is `lb a0,0(a0)`, at peek+0x0", "peek.S", "# peek"),
    ("inline_reads", "a read of 4 bytes at offset 0 of `a`", "copy.c", ""),
    ("inline_atomic", "of 4 bytes at offset 0 of `out`", "copy.c", ""),
    ("writes_far", "a write of 1 byte at offset 203 of `out`", "copy.c", ""),
    ("writes_into_input", "a write of 1 byte at offset 1 of `a`", "peek.S", "# poke"),
    ("writes_harness", "far from any argument", "peek.S", "lb t0"),
    ("reads_freed", "which was freed", "peek.S", "# peek"),
    ("reads_past_local", "offset 5 of a local array", "peek.S", "# peek"),
    ("compares_past", "in memcmp, called from copy_compares_past", "copy.c", ""),
    ("measures_past", "in strlen, called from copy_measures_past", "copy.c", ""),
    ("appends_past", "a write of 1 byte at offset 4 of a heap allocation", "copy.c", ""),
    ("past_variable_length", "offset 3 of a local array, which has 3 bytes", "copy.c", ""),
    ("before_alloca", "offset -1 of a local array, which has 3 bytes", "peek.S", "lb t0"),
    ("past_aligned", "offset 64 of a heap allocation, which has 64 bytes", "peek.S", "lb t0"),
    ("past_placed", "offset 5 of the global `placed`", "copy.c", ""),
    ("assigns_past", "a read of 200 bytes at offset 0 of `a`", "copy.c", ""),
    ("far_in_l1", "of L1 that is not allocated", "peek.S", "lb t0"),
];

pub fn the_observer_sees_each_access(project: &Project) {
    let run = project.test("--sanitizer access");
    assert_eq!(run.statuses("copy_right"), "passed passed", "{:?}", run.cases("copy_right"));
    for (version, words, file, line) in WRONG {
        let finding = run.finds(&format!("copy_{version}:len=3"), "access", words);
        assert_eq!(run.statuses(&format!("copy_{version}:")), "passed failed", "{version}");
        let line = if line.is_empty() { format!("VERSION({version},") } else { (*line).to_owned() };
        assert_eq!(finding["source"], project.line_of(file, &line), "{version}");
    }
}

#[test]
fn assembly_the_c_library_and_far_accesses_are_seen() {
    let project = Project::fixture("observed");
    the_observer_sees_each_access(&project);
    project.write("crosscheck.toml", "[[suppressions]]\nkind = 'access'\nfile = 'peek.S'\nreason = 'padded'");
    assert_eq!(project.test("--sanitizer access -f '_reads$'").statuses("len=3"), "passed failed");
    project
        .run("debug .:riscy:copy_inline_reads:len=3 --sanitizer access")
        .check(1, &["only crosscheck's sanitizer sees"]);
}

#[test]
fn constructors_and_virtual_functions_of_cpp_pass_every_sanitizer() {
    let project = super::doubling("sources = ['k.cpp']\nflags = ['-fno-rtti']", "1, 2");
    let kernel = "#include <crosscheck.h>
static volatile int two = 2;
struct Scale { int factor; Scale() { volatile int sized[two]; factor = sized[1] = two; } virtual int of(int x); };
int Scale::of(int x) { return factor * x; }
static Scale scale;
extern \"C\" int k(int x) { xc_team_fork(2, [](void *) { Scale own; two + own.of(1); }, 0); return scale.of(x); }
";
    project.write("t/k.cpp", kernel);
    project.run("test --sanitizer all").check(0, &["2 passed"]);
    project.run("test --sanitizer all --platform host").check(0, &["2 passed"]);
}

#[test]
fn a_prebuilt_library_is_seen() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "sources = [\"kernel.c\"]\n", "");
    project.write("wrong.c", KERNEL.replace("{ while", "{ (void)((const volatile int32_t *)a)[len]; while"));
    project.shell("$CC --specs=picolibc.specs -O2 -c neg/kernel.c && ar rcs right.a kernel.o");
    project.shell("$CC --specs=picolibc.specs -O2 -g -c wrong.c && ar rcs wrong.a wrong.o");
    project.run("test --library right.a --sanitizer all").check(0, &["5 passed"]);
    project.run("test --library wrong.a").check(0, &["5 passed"]);
    let run = project.test("--library wrong.a --sanitizer access");
    assert_eq!(run.finds("len=2", "access", "offset 8 of `a`")["source"], "wrong.c:2");
    project.run("test --library right.a --sanitizer operation").check(2, &["cannot be instrumented for `operation`"]);
    project.run("test --library right.a --sanitizer access --platform qemu-gdb").check(2, &["cannot be instrumented"]);
}

#[test]
fn each_element_of_a_vector_is_seen() {
    let project = Project::simple();
    let qemu = which::which("qemu-system-riscv32").unwrap();
    project.script("vector-qemu", &format!("exec '{}' -cpu rv32,v=true,vext_spec=v1.0 \"$@\"", qemu.display()));
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = ['./vector-qemu']");
    project.edit("neg/testset.toml", "kernel.c", "kernel.S");
    let kernel = "    .option arch, +v
    .globl negate
negate:
    li t0, 0x200
    csrs mstatus, t0
    vsetvli zero, a2, e32, m2, ta, ma
    vle32.v v2, (a0)
    vrsub.vx v2, v2, zero
    vsetvli zero, a2, e32, m2, ta, ma
    vse32.v v2, (a1)
    ret
";
    project.write("neg/kernel.S", kernel);
    project.run("test --sanitizer access").check(0, &["5 passed"]);
    project.edit("neg/kernel.S", "t0\n    vsetvli zero, a2", "t0\n    vsetivli zero, 4");
    let run = project.test("--sanitizer access --set len=3,4");
    assert_eq!(run.statuses(""), "failed passed");
    assert_eq!(run.finds("len=3", "access", "at offset 12 of `a`")["source"], "neg/kernel.S:7");
}
