//! A check that has gone blind says so, and the exit code stays.

use crate::support::{Outcome, Project, triple};

#[track_caller]
fn assert_quiet(run: &Outcome) {
    assert!(!run.check(0, &[]).text.contains("warning"), "{}", run.text);
}

fn with_arrays(kernel: &str, rest: &str) -> Project {
    let project = Project::new();
    project.write("k.c", kernel);
    project.write("testset.toml", format!("function = 'k'\nsources = ['k.c']\n{rest}"));
    project
}

#[test]
fn a_bound_that_admits_zero() {
    let kernel = "int k(const short *a, int n, unsigned shift) { return 0; }";
    let testset = "versions = ['q16']
reference = { exact = 'power', inputs = ['a'], shift = 'any' }
returns = { type = 'int32_t' }
sweep = { most = [100] }
args = [{ name = 'a', kind = 'input', type = 'short', len = 64, range = [90, 'most'] },
        { name = 'n', kind = 'scalar', type = 'int', value = 64 }, { name = 'shift', kind = 'fix_point', value = 15 }]";
    let project = with_arrays(&kernel.replace("k(", "k_q16("), testset);
    project.run("test").check(0, &["warning: the proven bound of `return` is so wide that an all-zero output"]);
    project.edit("k.c", "return 0", "int sum = 0; while (n--) sum += a[n] * a[n]; return sum >> shift");
    assert_quiet(&project.run("test --set most=3000"));
}

#[test]
fn results_that_are_all_nan() {
    let kernel =
        "void k(const float *a, float *out, int n) { while (n--) out[n] = (a[n] - a[n]) / (n < LIMIT ? 0.0f : 1.0f); }";
    let testset = "defines = { LIMIT = 4 }
reference = { c = 'k' }
sweep = { n = [4, 5, 6] }
args = [{ name = 'a', kind = 'input', type = 'float', len = 'n' }, { name = 'out', kind = 'output', type = 'float', len = 'n' },
        { name = 'n', kind = 'scalar', type = 'int', value = 'n' }]";
    let project = with_arrays(kernel, testset);
    project.run("test").check(0, &["warning: `out` is all NaN from both the kernel and the reference", "1 of 3 cases"]);
    assert_quiet(&project.run("test --set n=5,6"));
    // Special values are meant to give a NaN now and then.
    project.edit("testset.toml", "LIMIT = 4 }", "LIMIT = 0 }\ntrials = 60");
    project.edit("testset.toml", "'input',", "'input', special = true,");
    let run = project.test("--set n=1");
    assert!(run.stdout.contains("\"all_nan\":\"not_finite\""));
    assert_eq!(run.report()["warnings"], serde_json::json!([]));
}

#[test]
fn counters_that_do_not_count() {
    let project = Project::simple();
    assert_quiet(&project.run("test"));
    project.write("crosscheck.toml", "platforms.qemu.counters = { instructions = 0xb02, cycles = 0xb05 }");
    project.run("test").check(0, &["warning: the counter of cycles read 0 in 5 cases"]);
    let row = project.read("target/crosscheck/qemu/bench.csv").lines().nth(1).unwrap().to_owned();
    assert!(row.starts_with("negate,riscy,len=1,,") && !row.contains("len=1,,,"), "{row}");
    let without_icount = "-M virt -bios none -nodefaults -display none -semihosting-config enable=on,target=native \
                          -device loader,file=program.elf,cpu-num=0";
    let args: Vec<&str> = without_icount.split_whitespace().collect();
    project.write(
        "crosscheck.toml",
        format!("[platforms.qemu]\nargs = {args:?}\ncounters = {{ instructions = 0xb02, cycles = 0xb00 }}"),
    );
    project.run("test").check(0, &["counter of cycles is noise in 5 cases", "counter of instructions is noise"]);
}

#[test]
fn a_known_failure_that_matches_nothing_in_the_project() {
    let project = Project::simple();
    project.add_simple("other");
    project.edit("other/kernel.c", "-a[", "a[");
    let entry = |more: &str| format!("[[known_failures]]\nreason = 'why'\n{more}\n");
    let right = entry("match = 'other:.*'") + &entry("match = 'neg:.*'\nplatform = 'gvsoc'");
    project.write("crosscheck.toml", &right);
    assert_quiet(&project.run("test"));
    project.write(
        "crosscheck.toml",
        right + &entry("match = 'other:riscy:negate'") + &entry("match = '.*'\nplatform = 'qemo'"),
    );
    let words =
        ["crosscheck.toml:10 matches no case in the project", "crosscheck.toml:13 is for `qemo`, which is no platform"];
    for command in
        ["test", "test .", "check", "test --shard 1/2 --out 1", "test --shard 2/2 --out 2", "merge 1 2 --out all"]
    {
        project.run(command).check(0, &words);
    }
    for part in ["neg", "--sample 0"] {
        assert_quiet(&project.run(&format!("test {part}")));
    }
}

#[test]
fn a_config_key_that_nothing_reads() {
    let project = Project::simple();
    project.add_simple("other");
    project.edit("neg/testset.toml", "to = 5", "to = 'config.size.most | default(5)'");
    project.write("other/sign.h", "#ifdef CONFIG_WRONG_SIGN\n#endif\n");
    project.edit("other/kernel.c", "void", "#include \"sign.h\"\nvoid");
    let read = "--config size.most=5 --config wrong-sign=0";
    assert_quiet(&project.run(&format!("test {read}")));
    project
        .run(&format!("test {read} --config size.least=1"))
        .check(0, &["warning: nothing in this run reads the --config key `size.least`"]);
    for shard in 1..=2 {
        assert_quiet(&project.run(&format!("test {read} --config wrong=1 --shard {shard}/2 --out {shard}")));
    }
    project.run("merge 1 2 --out all").check(0, &["reads the --config key `wrong`\n"]);
}

#[test]
fn untested_fails_where_a_header_cannot_be_read() {
    let project = Project::scalar("sources = ['triple.c']");
    project.write("crosscheck.toml", "library.include = ['include']");
    project.write("include/good.h", triple("0").replace("{ return 0; }", ";"));
    project.run("check --untested").check(0, &["0 of 1 function"]);
    project.write("include/bad.h", "#include <absent.h>\nint forgotten(void);");
    project.run("check --untested").check(1, &["absent.h", "the list is not whole"]);
}

#[test]
fn a_common_variable_that_the_sanitizer_cannot_guard() {
    let project = Project::scalar("sources = ['triple.c']");
    project.write("triple.c", format!("volatile int table[3];\n{}", triple("3 * x + 0 * table[x]")));
    project.write("crosscheck.toml", "library.flags = ['-fcommon']");
    assert_quiet(&project.run("test"));
    project.run("test --sanitizer access").check(0, &["common variables, such as `table` in triple.c"]);
    project.write("crosscheck.toml", "library.flags = ['-fno-common']");
    project.run("test --sanitizer access").check(1, &["2 passed, 1 failed", "the global `table`"]);
}
