//! Shrinking, reproducers and gdb.

use std::process::{Command, Stdio};

use crate::support::{Outcome, Project};

fn reproduce(project: &Project) -> Outcome {
    Outcome::of(Command::new(project.path("target/crosscheck/qemu/debug/run.sh")).current_dir("/"))
}

#[test]
fn a_failure_shrinks_and_its_reproducer_follows_the_kernel() {
    let project = Project::simple();
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (len == 6 && a[len] > 1)");
    project.run("debug neg:riscy:negate:len=40").check(1, &["negate:len=7", "a = [1, 1, 1, 1, 1, 1, ", "reproducer.c"]);
    reproduce(&project).check(1, &["out[6]: expected", "FAILED"]);
    project.edit("neg/kernel.c", "len == 6", "0");
    reproduce(&project).check(0, &["passed"]);
    project.run("debug neg:riscy:negate:len=40").check(0, &["nothing to shrink"]);
}

#[test]
fn reproducers_have_teams_state_guards_and_sanitizers() {
    let project = Project::fixture("arguments");
    for id in project.run("list --sample 0 -d riscy").stdout.lines() {
        project.run(&format!("debug {id} --config wrong=1")).check(1, &["reproducer.c"]);
        reproduce(&project).check(1, &["FAILED"]);
        project.edit("target/crosscheck/qemu/debug/run.sh", "-DCONFIG_WRONG=1", "");
        reproduce(&project).check(0, &["passed"]);
    }
    let project = Project::fixture("faults");
    project.run("debug .:riscy:twice_after:len=2").check(1, &[]);
    reproduce(&project).check(1, &["a write to a guard"]);
    let project = Project::fixture("sanitizers");
    project.run("debug .:riscy:copy_reads_past:len=3 --sanitizer access").check(1, &[]);
    reproduce(&project).check(1, &["AddressSanitizer"]);
}

#[test]
fn gdb_stops_at_the_function_with_the_case_loaded() {
    let project = Project::simple();
    project.write("typed", "print $a2\ninfo symbol $pc\nkill\n");
    let typed = Stdio::from(std::fs::File::open(project.path("typed")).unwrap());
    Outcome::of(project.command("debug neg:riscy:negate:len=4 --gdb").stdin(typed))
        .check(0, &["$1 = 4", "negate in section"]);
}
