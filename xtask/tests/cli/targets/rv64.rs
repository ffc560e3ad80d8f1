//! What differs on RV64: the widths of types and registers, and the program of QEMU.

use std::process::Stdio;

use super::{RV64_GCC, reproduce, retarget};
use crate::support::{Outcome, Project};

#[test]
fn long_and_size_t_have_each_devices_width_in_headers_too() {
    let project = Project::new();
    let header = "#include <stddef.h>
typedef struct { long factor; } scale;
long widen(long x, size_t shift, const scale *by);
#if __riscv_xlen == 64
#define BITS 64
#else
#define BITS 32
#endif
";
    project.write("widen.h", header);
    let kernel =
        "#include \"widen.h\"\nlong widen(long x, size_t shift, const scale *by) { return (x << shift) * by->factor; }";
    project.write("widen.c", kernel);
    project.write(
        "model.py",
        "def compute_result(result, inputs, env, fix_point):\n    return -3 << inputs['shift'].value",
    );
    let testset = "function = 'widen'
devices = ['riscy', 'rv64']
sources = ['widen.c']
headers = ['widen.h']
reference = { python = 'model.py' }
args = [
    { name = 'x', kind = 'scalar', value = 3 },
    { name = 'shift', kind = 'scalar', value = 'BITS - 3' },
    { name = 'by', kind = 'struct', fields = { factor = -1 } },
]
returns = {}";
    project.write("testset.toml", testset);
    project.run("test").check(0, &["2 passed"]);
    project.edit("widen.c", "return (", "return (int)(");
    let run = project.test("");
    assert_eq!(run.statuses(""), "passed failed");
    run.finds("rv64", "mismatch", "expected -6917529027641081856, got 0");
    project.run(&format!("debug {}", run.cases("rv64")[0]["id"])).check(1, &["run.sh"]);
    reproduce(&project).check(1, &["expected -6917529027641081856, got 0"]);
}

#[test]
fn an_array_of_long_suits_the_host_only_on_rv64() {
    let project = Project::simple();
    for file in ["neg/kernel.c", "neg/reference.c", "neg/testset.toml"] {
        project.write(file, project.read(file).replace("uint32_t", "size_t").replace("int32_t", "long"));
        project.write(file, project.read(file).replace("stdint.h", "stddef.h"));
    }
    project.run("test").check(1, &["an array of long is laid out differently"]);
    retarget(project, RV64_GCC).run("test").check(0, &["5 passed"]);
}

#[test]
fn a_pointer_that_is_cut_to_32_bits_shows_its_whole_address() {
    let project = retarget(Project::simple(), RV64_GCC);
    project.edit("neg/kernel.c", "-a[len]", "-((int32_t *)(intptr_t)(int32_t)(intptr_t)a)[len]");
    project.test("").finds("len=1", "trap", "load access fault at address 0xffffffff8");
}

#[test]
fn a_narrow_result_must_fill_its_register() {
    let project = Project::new();
    let testset = "function = 'first'
devices = ['rv64']
sources = ['first.S']
reference = { c = 'expected', sources = ['expected.c'] }
args = [{ name = 'x', kind = 'input', type = 'int8_t', len = 8, range = [-100, -2] }]
returns = { type = 'TYPE' }";
    for (returned_type, right, wrong, fault) in [
        ("int8_t", "lb a0, (a0)", "lbu a0, (a0)", "a0 is not sign-extended from 8 bits"),
        ("uint8_t", "lbu a0, (a0)", "lb a0, (a0)", "a0 is not zero-extended from 8 bits"),
        ("int16_t", "lh a0, (a0)", "lhu a0, (a0)", "a0 is not sign-extended from 16 bits"),
        ("uint16_t", "lhu a0, (a0)", "lh a0, (a0)", "a0 is not zero-extended from 16 bits"),
        ("uint32_t", "lw a0, (a0)", "lwu a0, (a0)", "a0 is not sign-extended from 32 bits"),
        ("float", "flw fa0, (a0)", "fld fa0, (a0)", "fa0 is not NaN-boxed"),
        ("_Float16", "lh a0, (a0); fmv.w.x fa0, a0", "flw fa0, (a0)", "fa0 is not NaN-boxed"),
    ] {
        project.write("testset.toml", testset.replace("TYPE", returned_type));
        let reference = "#include <stdint.h>\nTYPE expected(const int8_t *x) { return *(const TYPE *)x; }";
        project.write("expected.c", reference.replace("TYPE", returned_type));
        project.write("first.S", format!(".globl first\nfirst: {right}\nret\n"));
        project.test("--sanitizer abi").check(0, &["1 passed"]);
        project.edit("first.S", right, wrong);
        project.test("--sanitizer abi").finds("first", "abi", fault);
    }
}

#[test]
fn the_upper_half_of_a_preserved_register_counts() {
    let project = retarget(Project::simple(), RV64_GCC);
    project.edit("neg/kernel.c", "{ while", "{ __asm__ volatile(\"sext.w s3, s3\"); while");
    project.test("--sanitizer abi").finds("len=1", "abi", "s3 is not preserved");
}

#[test]
fn a_board_coverage_profiles_and_debug_work() {
    let project = retarget(Project::simple(), RV64_GCC);
    let counts = |flags: &str| -> Vec<_> {
        project
            .test(flags)
            .check(0, &[])
            .cases("")
            .iter()
            .map(|case| case["counters"]["instructions"].clone())
            .collect()
    };
    let on_qemu = counts("");
    assert_eq!(on_qemu, counts("--platform qemu-gdb"));
    project.run("profile neg:riscy:negate:len=5").check(0, &[&format!("{} instructions", on_qemu[4])]);

    project.edit("neg/kernel.c", "{ while", "{\n if (len == 40)\n out[-1] = 0;\n while");
    project.run("test --coverage").check(0, &[]);
    let lcov = project.read("target/crosscheck/qemu/lcov.info");
    assert!(lcov.contains("DA:4,0\n") && !lcov.contains("DA:3,0\n"), "{lcov}");
    project.run("debug neg:riscy:negate:len=40").check(1, &["reproducer.c"]);
    reproduce(&project).check(1, &["a write to a guard"]);
    project.edit("neg/kernel.c", "len == 40", "0");
    reproduce(&project).check(0, &["passed"]);

    project.write("typed", "print sizeof($a2)\nprint $a2\nkill\n");
    let typed = Stdio::from(std::fs::File::open(project.path("typed")).unwrap());
    Outcome::of(project.command("debug neg:riscy:negate:len=4 --gdb").stdin(typed)).check(0, &["$1 = 8", "$2 = 4"]);
}

#[test]
fn an_instruction_test_sees_all_64_bits_with_and_without_a_debugger() {
    let project = Project::new();
    let cases = "{ name = 'right', asm = 'addw a0, a0, a0', start.a0 = 0x40000000, end.a0 = 'wrap(-shl(1, 31))' },
        { name = 'upper_half', asm = 'addw a0, a0, a0', start.a0 = 0x40000000, end.a0 = 0x80000000 },
        { name = 'unnamed', asm = 'sext.w s2, s2', end = {} },";
    project.write("testset.toml", format!("kind = 'isa'\ndevices = ['rv64']\ncases = [\n{cases}\n]"));
    let args = "['-M', 'virt', '-bios', 'none', '-nodefaults', '-display', 'none', '-semihosting-config', \
                'enable=on,target=native', '-device', 'loader,file=program.elf,cpu-num=0']";
    project.write("crosscheck.toml", format!("[platforms.plain]\nextends = 'qemu'\nargs = {args}"));
    for platform in ["qemu", "plain"] {
        let run = project.test(&format!("--platform {platform}"));
        assert_eq!(run.statuses(""), "passed failed failed", "{}", run.text);
        assert_eq!(run.finds("upper_half", "state", "expected")["actual"], "0xffffffff80000000");
        let uncovered = run.report()["uncovered"].to_string();
        assert!(
            ["ld", "csrrw", "mret", "fence.i", "c.addiw"].iter().all(|name| uncovered.contains(&format!("\"{name}\"")))
        );
        assert!(!uncovered.contains("\"addw\"") && !uncovered.contains("\"c.jal\""), "{uncovered}");
    }
}

#[test]
fn a_platform_skips_a_device_that_it_cannot_run_and_says_why() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "devices = ['rv64', 'rvv32']\nops =");
    project.run("test --platform gvsoc").check(4, &["gvsoc cannot run rv64 (rv64imafdc)", "it has no RISC-V vectors"]);
    project.run("test --platform host").check(0, &["5 passed, 5 skipped", "host cannot run rvv32"]);

    project.script("simulator", "exec qemu-system-riscv64 \"$@\"");
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = './simulator'\n");
    project.run("test -d rv64").check(4, &["is not known to run rv64", "[platforms.qemu.devices.rv64]"]);
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = './simulator'\ndevices.rv64.march = 'rv64imac'\n");
    project.run("test -d rv64").check(0, &["5 passed"]);
}

#[test]
fn another_simulator_learns_the_core_from_placeholders() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "devices = ['rvv64']\nops =");
    let qemu = "exec qemu-system-riscv$1 -cpu rv$1,v=true,vext_spec=v1.0,vlen=$2 -M virt -bios none -nodefaults \
                -display none -semihosting -device loader,file=$3,cpu-num=0";
    project.script("simulator", qemu);
    let platform =
        "[platforms.mine]\nkind = 'simulator'\nprogram = './simulator'\nargs = ['{xlen}', '{vlen}', 'program.elf']
ram = { start = 0x80000000, bytes = 0x8000000 }";
    project.write("crosscheck.toml", platform);
    assert_eq!(project.test("--platform mine").check(0, &[]).statuses("vlen=512"), ["passed"; 5].join(" "));
    project.script("simulator", &qemu.replace("$2", "128"));
    project.test("--platform mine").finds("vlen=512", "platform", "a vlen of 512, and the core has 128");
}
