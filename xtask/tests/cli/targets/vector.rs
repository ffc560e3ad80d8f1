//! Vector kernels run at several lengths, and on a core that holds nothing that they may rely on.

use super::{RVV32, reproduce, retarget};
use crate::support::{Outcome, Project};

fn corner_of(run: &Outcome, part: &str) -> String {
    let failed = run.cases(part).into_iter().find(|case| case["status"] == "failed").expect(part);
    failed["findings"][0]["corner"]["name"].as_str().unwrap_or("none").to_owned()
}

#[test]
fn each_bug_of_vector_kernels_is_caught() {
    let project = Project::fixture("rvv");
    let run = project.test("");
    assert_eq!(run.statuses("mean_right"), ["passed"; 36].join(" "));
    assert_eq!(run.statuses("rvv64:mean_one_length:"), "passed passed passed passed failed failed");
    for device in ["rvv32", "rvv64"] {
        for version in ["agnostic_tail", "agnostic_mask", "stale_register", "trusts_vl"] {
            assert_eq!(
                run.statuses(&format!("{device}:mean_{version}:")).split(' ').nth(1),
                Some("failed"),
                "{version}"
            );
        }
        assert_eq!(corner_of(&run, &format!("{device}:mean_trusts_vxrm:len=14")), "none");
        assert_eq!(corner_of(&run, &format!("{device}:mean_stale_times_zero")), "nan");
        assert_eq!(corner_of(&run, &format!("{device}:mean_one_round")), "vector_sizes");
    }
    run.finds("rvv32:mean_wide_elements", "trap", "the elements of rvv32 have up to 32 bits");
    assert_eq!(run.statuses("rvv64:mean_wide_elements"), ["passed"; 6].join(" "));
    assert_eq!(run.statuses("_past"), ["passed"; 24].join(" "));

    let run = project.test("--sanitizer access -f right|past");
    assert_eq!(run.statuses("mean_right"), ["passed"; 36].join(" "));
    assert_eq!(run.statuses("_past"), ["failed"; 24].join(" "));
    for version in ["loads_past", "strides_past"] {
        let finding = run.finds(&format!("{version}:len=7"), "access", "a read of 4 bytes at offset 28 of `a`");
        assert_eq!(finding["source"], project.line_of("mean.c", &format!("/* {version}")));
    }
}

#[test]
fn the_length_is_in_ids_and_rows_and_not_in_the_data() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "devices = ['riscy', 'rvv32', 'rvv64']\nops =");
    let ids = project.run("list --set len=2").stdout;
    let expected = "riscy:negate:len=2 rvv32:negate:vlen=64,len=2 rvv32:negate:vlen=256,len=2 \
                    rvv64:negate:vlen=128,len=2 rvv64:negate:vlen=512,len=2";
    assert_eq!(Vec::from_iter(ids.lines().map(|id| &id["neg:".len()..])).join(" "), expected);
    project.run("test").check(0, &["25 passed"]);
    assert!(project.read("target/crosscheck/qemu/bench.csv").contains("rvv64,vlen=512; len=3,"));
    project.run("test --platform qemu-gdb -d rvv").check(0, &["20 passed"]);
    project.run("vectors export --out golden").check(0, &[]);
    assert_eq!(project.read("golden/negate.json").matches("\"params\"").count(), 5);

    project.edit("neg/kernel.c", "-a[len]", "a[len]");
    let run = project.test("--set len=5");
    let details = Vec::from_iter(run.cases("").iter().map(|case| case["findings"][0]["detail"].clone()));
    assert!(details.len() == 5 && details.iter().all(|detail| detail.is_string() && *detail == details[0]));
}

#[test]
fn a_device_lists_its_lengths_and_a_wrong_one_is_refused() {
    let project = retarget(Project::simple(), "march = 'rv32imc_zve32x'\nvlen = [32, 1024]");
    project.run("test").check(0, &["5 passed, 5 skipped", "QEMU runs a vlen from 64 to 1024, and not 32"]);
    project.run("test --set vlen=128 --sample 0").check(0, &["1 passed"]);
    project.run("test --set vlen=100").check(1, &["100 is no `vlen` of rv32imc_zve32x"]);
    project.edit("crosscheck.toml", "zve32x", "zve32x_zvl256b");
    project.run("test").check(2, &["crosscheck.toml:4", "a power of two from 256"]);
    project.edit("crosscheck.toml", "vlen = [32, 1024]", "");
    assert!(project.run("list --sample 9").stdout.contains("vlen=1024,len=5"));
    project.edit("neg/testset.toml", "sweep = {", "sweep = { vlen = [1],");
    project.run("test").check(1, &["`vlen` is the length of the vectors"]);
    project.write("crosscheck.toml", "");
    project.run("test").check(0, &["5 passed"]);
    project.run("test -d rvv32").check(4, &["no testset runs on a device that matches `rvv32`, only on riscy"]);
}

#[test]
fn a_march_that_the_compiler_refuses_points_at_the_device() {
    let hint = "nor does an empty file; check the device's `march`";
    retarget(Project::simple(), "march = 'rv32imc_zve32'").run("test").check(1, &[hint]);
    retarget(Project::simple(), "march = 'RV64GCV'").run("test").check(2, &["only lower case"]);
    let project = Project::simple();
    project.edit("neg/kernel.c", "while", "whilst");
    assert!(!project.run("test").check(1, &["does not compile"]).text.contains(hint));
}

#[test]
fn the_sizes_of_corners_keep_to_the_contract_and_fuzz_and_debug_find_them_too() {
    let project = Project::fixture("rvv");
    let flags = "-d rvv32 -f one_round";
    project.run(&format!("test {flags} --skip-corner vector_sizes")).check(0, &["6 passed"]);
    project.run(&format!("fuzz {flags} --runs 200")).check(1, &["vlen=64,len=17"]);
    project.run("debug .:rvv32:mean_one_round:vlen=256,len=14").check(1, &["mean_one_round:vlen=64,len=17"]);
    reproduce(&project).check(1, &["FAILED"]);
    project.edit("testset.toml", "sweep =", "fuzz = { len = [1, 16] }\nsweep =");
    project.run(&format!("test {flags}")).check(0, &["6 passed"]);
}

#[test]
fn a_square_matrix_gets_no_size_whose_cube_takes_long() {
    let project = Project::new();
    let testset = "function = 'factor'
devices = ['rvv64']
sources = ['factor.c']
reference = 'none'
ops = 'n'
sweep = { n = [1, 3] }
args = [
    { name = 'matrix', kind = 'inplace', type = 'float', len = 'n * n' },
    { name = 'n', kind = 'scalar', type = 'int', value = 'n' },
]";
    project.write("testset.toml", testset);
    project.write("factor.c", "void factor(float *matrix, int n) { if (n > CONFIG_MOST) __builtin_trap(); }");
    project.test("--config most=49").check(0, &["4 passed"]);
    project.test("--config most=48").check(1, &["with n = 49, which the sweep does not list"]);
}

#[test]
fn a_reproducer_has_the_length_and_the_poison() {
    let project = Project::fixture("rvv");
    for (id, bug, mended) in [
        ("rvv64:mean_one_length:vlen=512,len=7", "k += 4", "k += ALL"),
        ("rvv32:mean_trusts_vxrm:vlen=64,len=14", "\"vaadd.vv", "\"csrwi vxrm, 0\\n vaadd.vv"),
    ] {
        project.run(&format!("debug .:{id}")).check(1, &["reproducer.c"]);
        reproduce(&project).check(1, &["FAILED"]);
        project.edit("mean.c", bug, mended);
        reproduce(&project).check(0, &["passed"]);
    }
}

#[test]
fn a_vector_instruction_on_a_scalar_device_says_so() {
    let project = Project::fixture("rvv");
    project.edit("testset.toml", "\"rvv32\", \"rvv64\"", "\"riscy\"");
    project.test("-f right$").finds("right", "build", "it uses vectors, and riscy has none (its `march` is rv32imafc)");
    let project = retarget(project, super::RV32_CLANG);
    project.test("-f right$").finds("right", "build", "it uses vectors, and riscy has none");
    project.write(
        "crosscheck.toml",
        "[devices.riscy]\nextends = 'rvv64'\nmarch = 'rv64gcv'\ncompiler = 'riscv64-unknown-elf-gcc'",
    );
    project.test("-f right$").finds("right", "build", "give riscy `compiler = \"clang-19\"`");

    let project = Project::simple();
    project.edit("neg/kernel.c", "{ while", "{ __asm__(\"vsetivli zero, 4, e32, m1, ta, ma\"); while");
    project.test("").finds("len=1", "build", "it uses vectors, and riscy has none");
    project.edit("neg/kernel.c", "\"vset", "\".option arch, +v\\n vset");
    project.test("").finds("len=1", "trap", "it is a vector instruction, and riscy has no vectors");
    project.write("crosscheck.toml", "devices = { default = ['rvv32'], rvv32.compiler = 'riscv64-unknown-elf-gcc' }");
    project.run("test").check(0, &["10 passed"]);
}

const TRUNCATE: &str = "#include <riscv_vector.h>
void negate(const int32_t *a, int32_t *out, uint32_t len)
{
    for (size_t vl; len; len -= vl, a += vl, out += vl) {
        vl = __riscv_vsetvl_e32m1(len);
        vfloat32m1_t beyond = __riscv_vfsub(__riscv_vfneg(__riscv_vfcvt_f(__riscv_vle32_v_i32m1(a, vl), vl), vl), 0.75f, vl);
        __asm__ volatile(\"csrr zero, frm\" : \"+vr\"(beyond));
        __riscv_vse32(out, __riscv_vfcvt_rtz_x(beyond, vl), vl);
    }
}
";

#[test]
fn a_conversion_towards_zero_runs_and_counts_as_one_instruction() {
    let project = retarget(Project::simple(), RVV32);
    project.write("neg/kernel.c", TRUNCATE);
    let count = |run: &Outcome| run.cases("len=5")[0]["counters"]["instructions"].as_u64().unwrap();
    let towards_zero = count(project.test("--coverage").check(0, &["5 passed"]));
    assert!(project.read("target/crosscheck/qemu/lcov.info").contains("LF:6\nLH:6\n"));
    assert_eq!(count(project.test("--platform qemu-gdb").check(0, &["5 passed"])), towards_zero);
    project.run("profile neg:riscy:negate:vlen=64,len=5").check(0, &[&format!("{towards_zero} instructions")]);
    project.edit("neg/kernel.c", "vfcvt_rtz_x", "vfcvt_x");
    assert_eq!(count(project.test("").check(1, &["5 failed"])), towards_zero);

    let debug = "debug neg:riscy:negate:vlen=64,len=5";
    assert!(!project.run(debug).check(1, &["run.sh"]).text.contains("aborts"));
    project.edit("neg/kernel.c", "vfcvt_x", "vfcvt_rtz_x");
    project.edit("neg/reference.c", "-a[", "1 - a[");
    project.run(debug).check(1, &["so run.sh needs QEMU 8.1"]);
}

/// A platform that chooses its own processor gets no detours.
#[test]
fn an_abort_of_qemu_is_not_blamed_on_the_kernel() {
    let project = Project::simple();
    project.write("neg/kernel.c", TRUNCATE);
    let args = "['-cpu', 'rv32,v=true,vext_spec=v1.0', '-M', 'virt', '-bios', 'none', '-nodefaults', '-display', 'none', \
                '-semihosting', '-device', 'loader,file=program.elf,cpu-num=0']";
    project.write("crosscheck.toml", format!("platforms.qemu.args = {args}\ndevices.riscy.march = 'rv32gcv'"));
    let run = project.test("--sample 0 --no-counters");
    if run.report()["simulator"].as_str().unwrap().contains("version 7.") {
        run.finds("negate:len=1", "platform", "the kernel is not at fault");
        run.check(1, &["1 error", "Use QEMU 8.1 or later"]);
    } else {
        run.check(0, &["1 passed"]);
    }
}

#[test]
fn a_float_sum_may_take_any_order_on_a_vector_device() {
    let project = Project::samples();
    project.run("vectors export testsets/dsp/dot -f dot_f32(_rvv)?$ -d riscy|rvv32 --out golden").check(0, &[]);
    assert!(project.read("golden/dsp_dot_f32_rvv.json").contains("\"standard\":\"any_order\""));
    assert!(project.read("golden/dsp_dot_f32.json").contains("\"standard\":\"normal\""));
}

#[test]
fn the_vector_samples_are_clean() {
    Project::samples().run("test testsets/dsp -d rvv32 --set vlen=64 --sanitizer all").check(0, &[]);
}
