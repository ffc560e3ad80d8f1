//! What happens where the plugin cannot be had.

use crate::support::Project;

#[test]
fn a_qemu_without_plugins_is_an_error_unless_the_sanitizer_can_go_on() {
    let project = Project::simple();
    let qemu = which::which("qemu-system-riscv32").unwrap();
    // These are the words of a QEMU that was configured with --disable-plugins.
    let refusal =
        "case \"$*\" in *-plugin*) echo 'qemu: -plugin: plugin interface not enabled in this build' >&2; exit 1;; esac";
    project.script("plain-qemu", &format!("{refusal}\nexec '{}' \"$@\"", qemu.display()));
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = ['./plain-qemu']");

    let cause = "cannot load plugins: qemu: -plugin: plugin interface not enabled";
    project.run("test --coverage").check(2, &["--coverage needs a plugin for QEMU", cause, "--enable-plugins"]);
    project.run("profile neg:riscy:negate:len=2").check(2, &["`profile` needs a plugin for QEMU", cause]);
    project.run("test --sanitizer access").check(0, &["has checked only the C that it has compiled", cause]);
    assert!(!project.run("test").check(0, &["5 passed"]).text.contains("warning"));
}

#[test]
fn another_platform_is_an_error() {
    let project = Project::simple();
    project.run("test --coverage --platform host").check(2, &["--coverage needs QEMU", "add --platform qemu"]);
    project.run("profile neg:riscy:negate:len=2 --platform qemu-gdb").check(2, &["`profile` needs QEMU"]);
}

#[test]
fn watching_changes_no_count() {
    let project = Project::samples();
    let counts = |flags: &str| {
        project.run(&format!("test testsets/dsp/dot -f 'q16' {flags}")).check(0, &[]);
        project.read("target/crosscheck/qemu/bench.csv")
    };
    assert_eq!(counts("--coverage"), counts(""));
    assert!(!project.path("target/crosscheck/qemu/lcov.info").exists());
}
