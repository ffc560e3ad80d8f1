//! Architectures, ABIs, and compilers and systems other than the one at hand.

use crate::support::{Outcome, Project, repository};

const DIVIDES: &str = "volatile long long one = 1;\nvolatile double half = 0.5;\nint triple(int x) { return 6 * x * half / one / one + one / 2; }";

fn first_on_path(project: &mut Project, name: &str, script: &str) {
    project.script(&format!("bin/{name}"), script);
    project.env.push(("PATH", format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap())));
}

#[test]
fn any_march_links_libraries_that_suit_it() {
    let project = Project::scalar("sources = ['triple.c']");
    project.write("triple.c", DIVIDES);
    for settings in [
        "devices.riscy.march = 'rv32imc_zba_zbs'",
        "devices.riscy = { march = 'rv32gc', mabi = 'ilp32' }",
        "library.flags = ['-march=rv32imafc_zicsr_zbb']",
    ] {
        project.write("crosscheck.toml", settings);
        project.run("test").check(0, &["3 passed"]);
    }
    project.edit("triple.c", "6 * x", "8 * x");
    project.run("debug .:riscy:triple:n=2").check(1, &["reproducer.c"]);
    Outcome::of(&mut std::process::Command::new(project.path("target/crosscheck/qemu/debug/run.sh")))
        .check(1, &["FAILED"]);
}

#[test]
fn the_abi_says_which_float_registers_a_call_preserves() {
    let project = Project::scalar("sources = ['triple.S']");
    let clobbers = "fmv.w.x fs1, a0";
    let saves_one_word = "fmv.x.w t0, fs1; fcvt.d.w fs1, a0; fmv.w.x fs1, t0";
    for (mabi, body, code) in
        [("ilp32", clobbers, 0), ("ilp32f", clobbers, 1), ("ilp32f", saves_one_word, 0), ("ilp32d", saves_one_word, 1)]
    {
        project.write("crosscheck.toml", format!("devices.riscy = {{ march = 'rv32imafdc', mabi = '{mabi}' }}"));
        project.write("triple.S", format!(".globl triple\ntriple: {body}; li t0, 3; mul a0, a0, t0; ret\n"));
        project.run("test --sanitizer abi").check(code, &[if code == 0 { "3 passed" } else { "fs1 is not preserved" }]);
    }
}

/// The real compiler, behind a script that refuses and renames what GCC 7 does.
#[test]
fn a_compiler_is_asked_what_it_has() {
    let mut project = Project::fixture("sanitizers");
    let real = which::which("riscv64-unknown-elf-gcc").unwrap();
    let script = format!(
        r#"case "$*" in
    *tsan-instrument-func-entry-exit*|*trivial-auto-var-init*|*misa-spec*) echo 'unrecognized option' >&2; exit 1;;
    *-mabi=ilp32f*-nostartfiles*) echo "can't link soft-float modules with single-float modules" >&2; exit 1;;
esac
{} "$@" || exit
case "$*" in *-fsanitize=*" -c "*copy.c*)
    for object; do :; done
    riscv64-unknown-elf-objcopy --redefine-sym __ubsan_handle_type_mismatch_v1=__ubsan_handle_type_mismatch "$object";;
esac"#,
        real.display()
    );
    first_on_path(&mut project, "riscv64-unknown-elf-gcc", &script);
    let run = project.test("--sanitizer all -f '_(right|races|misaligned)'");
    assert_eq!(
        run.check(1, &["has no libraries for ilp32f, so riscy is built for ilp32"]).statuses("right"),
        "passed passed"
    );
    run.finds("races:len=3", "race", "a write by core 0");
    run.finds("misaligned:len=3", "operation", "misaligned");
    project.copy_in(&repository().join("testsets/isa/m.testset.toml"), "m.testset.toml");
    project.run("test m.testset.toml --max-samples 1").check(0, &[]);
    project.write("crosscheck.toml", "devices.riscy.mabi = 'ilp32f'");
    project.run("test testset.toml -f right").check(1, &["can't link soft-float"]);
}

#[test]
fn qemu_comes_from_the_package_that_apt_has() {
    let mut project = Project::simple();
    project.env.push(("PATH", project.path("bin").display().to_string()));
    project.script("bin/apt-get", "echo \"apt got $*\"");
    project.script("bin/sudo", "exec \"$@\"");
    project.script("bin/env", "shift; exec \"$@\"");
    for (version, package) in [("1:10.0.2+ds-2", "qemu-system-riscv"), ("1:10.0.2+ds-2~bpo12+1", "qemu-system-misc")] {
        project.script("bin/apt-cache", &format!("echo 'Version: {version}'"));
        project
            .run("test --install-tools")
            .check(2, &[&format!("picolibc-riscv64-unknown-elf {package} gcc libc6-dev\nerror")]);
    }
}

/// The environment's Python is a script that logs what pip is asked for, and is otherwise Debian's.
#[test]
fn install_tools_makes_the_environment_that_a_fresh_checkout_lacks() {
    for (settings, folder) in [("python = '.venv/bin/python'", ".venv"), ("", "target/crosscheck/venv")] {
        let mut project = Project::simple();
        let (_, python) = project.env.pop().unwrap();
        project.write("crosscheck.toml", settings);
        project.edit("neg/testset.toml", "c = \"expected\", sources = [\"reference.c\"]", "python = 'model.py'");
        project.write("neg/model.py", "def compute_result(result, inputs):\n    return -inputs['a'].value");
        project.script("inner", &format!("[ \"$2\" = pip ] && echo \"$*\" >pip.log && exit\nexec {python} \"$@\""));
        let outer = format!("[ \"$2\" = venv ] && exec install -D inner \"$3/bin/python\"\nexec {python} -S \"$@\"");
        first_on_path(&mut project, "python3", &outer);
        project.run("test").check(2, &["--install-tools"]);
        project.run("test --install-tools").check(0, &[&format!("-m venv {folder}"), "5 passed"]);
        assert!(project.read("pip.log").contains("numpy<2; python_version<'3.13' numpy<2.2; python_version=='3.13'"));
        project.run("test").check(0, &["5 passed"]);
    }
}
