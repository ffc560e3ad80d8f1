//! Compiling, linking and the cache.

use std::process::{Command, Stdio};

use crate::support::{KERNEL, Outcome, Project};

#[test]
fn a_version_that_does_not_build_fails_alone() {
    let project = Project::simple();
    project.edit("neg/testset.toml", r#"["kernel.c"]"#, "[\"k_*.c\"]\nversions = ['good', 'typo', 'absent', 'needy']");
    let version = |name: &str| KERNEL.replace("negate", name);
    project.write("neg/k_good.c", version("negate_good"));
    project.write("neg/k_typo.c", version("negate_typo").replace("-a[", "-b["));
    project.write(
        "neg/k_needy.c",
        version("int helper(int); void negate_needy").replace("void int", "int").replace("-a[len]", "helper(*a)"),
    );
    project.write(
        "neg/reference.c",
        ["good", "typo", "absent", "needy"].map(|name| version(&format!("expected_{name}"))).concat(),
    );
    let run = project.test("--sample 0");
    assert_eq!(run.statuses(""), "passed error error error");
    assert_eq!(run.finds("typo", "build", "'b' undeclared")["source"], "neg/k_typo.c:2");
    run.finds("needy", "build", "undefined reference to `helper'");
    std::fs::remove_file(project.path("neg/k_typo.c")).unwrap();
    project.test("--sample 0").finds("absent", "build", "undefined reference to `negate_absent'");
    project.run("check").check(1, &["built 1 of 4 tests", "helper"]);
}

#[test]
fn only_what_changed_is_compiled_again() {
    let project = Project::simple();
    project.write("crosscheck.toml", "library = { sources = ['lib/*.c'], include = ['first', 'second'] }");
    project.edit("neg/testset.toml", "sources = [\"kernel.c\"]\n", "");
    project.write("lib/kernel.c", format!("#include <sign.h>\n{}", KERNEL.replace("-a[", "SIGN a[")));
    project.write("lib/other.c", "int other;");
    project.write("first/unrelated.h", "");
    project.write("second/sign.h", "#define SIGN -");
    project.run("test").check(0, &[]);
    project.run("test --seed 5 --set len=7..9").check(0, &["compiled 0 files"]);
    project.edit("lib/kernel.c", "len--", "len-- > 0");
    project.run("test").check(0, &["compiled 1 file,"]);
    project.write("second/sign.h", "#define SIGN +");
    project.run("test").check(1, &["compiled 1 file,", "5 failed"]);
    project.write("first/sign.h", "#ifndef SIGN\n#define SIGN -\n#endif");
    project.run("test").check(0, &["compiled 1 file,"]);
    project.edit("crosscheck.toml", "include", "flags = ['-DSIGN=+'], include");
    project.run("test").check(1, &["5 failed"]);
}

#[test]
fn the_cache_survives_sharing_kills_and_damage() {
    let mut project = Project::simple();
    project.env.clear();
    let start = |args| project.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut victim = start("test");
    crate::support::eventually(|| project.path("target/crosscheck/cache/blobs").exists());
    victim.kill().unwrap();
    victim.wait().unwrap();
    for mut run in [start("test"), start("test")] {
        assert!(run.wait().unwrap().success());
    }
    for kind in ["blobs", "entries", "harness"] {
        for file in walkdir::WalkDir::new(project.path("target/crosscheck/cache").join(kind)).into_iter().flatten() {
            if let Ok(mut bytes) = std::fs::read(file.path()) {
                let middle = bytes.len() / 2;
                bytes[middle] ^= 1;
                std::fs::write(file.path(), bytes).unwrap();
            }
        }
        project.run("test").check(0, &["5 passed"]);
    }
}

#[test]
fn config_reaches_expressions_and_c() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "to = 5", "to = 'config.size.most'");
    project.edit("neg/kernel.c", "-a[len]", "CONFIG_SIGN_OF_IT * a[len] + CONFIG_TEXT[2] - '\"'");
    project.write("values.json", "\u{feff}{ // sizes\r\n \"size\": { \"most\": 2 }, \"sign\": { \"of\": { \"it\": -1 } }, \"text\": \"a \\\"\" }");
    project.run("test --config-file values.json").check(0, &["2 passed"]);
    let again = "again: crosscheck test --config-file values.json --config sign.of.it=1 --case neg:riscy:negate:len=1";
    project.run("test --config-file values.json --config sign.of.it=1").check(1, &[again]);
    project.run("test").check(1, &["unknown name `config.size.most`"]);
}

#[test]
fn a_prebuilt_library_is_tested_in_place_of_the_sources() {
    let project = Project::simple();
    project.write("crosscheck.toml", "library.sources = ['neg/kernel.c']");
    project.edit("neg/testset.toml", "sources = [\"kernel.c\"]\n", "");
    project.write("wrong.c", KERNEL.replace("-a", "a"));
    let build = "riscv64-unknown-elf-gcc --specs=picolibc.specs -march=rv32imafc -mabi=ilp32f -c wrong.c && ar rc lib.a wrong.o";
    Outcome::of(Command::new("sh").args(["-c", build]).current_dir(project.path(""))).check(0, &[]);
    let run = project.test("--library lib.a");
    assert_eq!(run.check(1, &["5 failed"]).report()["defined_in"]["neg:riscy:negate"], "lib.a(wrong.o)");
    project.run("test --library wrong.c").check(2, &["cannot read the archive"]);
}

#[test]
fn two_definitions_are_a_planning_issue() {
    let project = Project::simple();
    project.write("crosscheck.toml", "library.sources = ['twin.c']");
    project.write("twin.c", KERNEL);
    project.run("test").check(1, &["negate is defined more than once: in neg/kernel.c and twin.c", "1 planning issue"]);
}

#[test]
fn a_broken_source_is_not_replaced_by_the_c_library() {
    let project = Project::samples();
    project.write("mine.c", "float floorf(float x) { return y; }");
    project.edit("crosscheck.toml", "sources = [", "sources = ['mine.c', ");
    project.test("testsets/libc/floorf --sample 0").finds("floorf", "build", "'y' undeclared");
}

#[test]
fn a_large_library_is_compiled_only_as_far_as_it_is_used() {
    let project = Project::simple();
    project.run("test").check(0, &[]);
    project.write("crosscheck.toml", "library.sources = ['lib/*.c']");
    (0..70).for_each(|n| project.write(&format!("lib/{n}.c"), format!("int minus_{n}(int x) {{ return -x; }}")));
    project.edit(
        "neg/kernel.c",
        "while (len--) out[len] = -a[len]",
        "int minus_7(int); while (len--) out[len] = minus_7(a[len])",
    );
    project.run("test").check(0, &["compiled 2 files"]);
    project.write("lib/7.c", "#define NAME(n) minus_##n\nint NAME(7)(int x) { return -x; }");
    project.run("test").check(0, &["5 passed"]);
}

#[test]
fn a_missing_tool_is_exit_2_with_the_install_command() {
    let mut project = Project::simple();
    project.run("doctor").check(0, &["found cross compiler", "qemu-system-riscv32"]);
    project.write("crosscheck.toml", "platforms.qemu.program = 'no-such-simulator'");
    project.run("check").check(0, &["built 1 of 1"]);
    project.run("test").check(2, &["no-such-simulator was not found"]);
    project.write("crosscheck.toml", "");
    project.env.push(("PATH", project.path("bin").display().to_string()));
    let packages = "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc gcc libc6-dev";
    project.run("test").check(2, &[&format!("sudo apt-get install {packages}")]);
    project.script("bin/apt-get", "echo \"apt got $*\"");
    project.script("bin/sudo", "exec \"$@\"");
    project.script("bin/env", "shift; exec \"$@\"");
    project
        .run("test --install-tools")
        .check(2, &[&format!("apt got install --yes --quiet --no-install-recommends {packages}")]);
}

/// Each version is `negate` with `top` before it and `term` added to its results.
fn boots_of_versions(versions: &[(&str, &str)]) -> usize {
    let project = Project::simple();
    let names: Vec<String> = (0..versions.len()).map(|at| format!("v{at}")).collect();
    project.write("crosscheck.toml", "library.sources = ['lib/*.c']\nplatforms.qemu.program = ['./counting']");
    project.script(
        "counting",
        &format!("echo \"$*\" >> '{}'\nexec qemu-system-riscv32 \"$@\"", project.path("log").display()),
    );
    project.edit("neg/testset.toml", r#"sources = ["kernel.c"]"#, &format!("versions = {names:?}"));
    for (name, (top, term)) in names.iter().zip(versions) {
        let kernel =
            KERNEL.replace("negate", &format!("negate_{name}")).replace("-a[len]", &format!("-a[len] + {term}"));
        project.write(&format!("lib/{name}.c"), format!("{top}\n{kernel}"));
    }
    let references = names.iter().map(|name| KERNEL.replace("negate", &format!("expected_{name}")));
    project.write("neg/reference.c", references.collect::<String>());
    project.run("test -j 1").check(0, &[&format!("{} passed", 5 * versions.len())]);
    project.read("log").matches("program.elf").count()
}

#[test]
fn versions_share_a_boot_only_where_their_symbols_mean_the_same() {
    let blank = ("__attribute__((weak)) int zero[2]; __attribute__((common)) int nought;", "zero[1] + nought");
    assert_eq!(boots_of_versions(&[blank; 3]), 1);
    let others = [
        blank,
        ("__attribute__((weak)) int zero[2] = {0, 1};", "zero[1] - 1"),
        ("int zero[2] = {0, 2};", "zero[1] - 2"),
        ("extern __attribute__((weak)) int zero[];", "(zero != 0)"),
    ];
    assert_eq!(boots_of_versions(&others), 4);
}
