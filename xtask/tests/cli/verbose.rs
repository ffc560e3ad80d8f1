//! `-v` shows the commands, and says why each file is compiled.

use crate::support::{Outcome, Project, triple};

/// A project with a cache of its own, in which triple.c includes factor.h from the second of two folders.
fn project() -> Project {
    let mut project = Project::scalar("sources = ['triple.c']\ninclude = ['first', 'second']");
    project.env.push(("CROSSCHECK_CACHE", project.path("cache").display().to_string()));
    project.write("first/other.h", "");
    project.write("second/factor.h", "#define FACTOR 3\n");
    project.write("triple.c", format!("#include <factor.h>\n{}", triple("FACTOR * x")));
    project
}

/// Runs the tests, and gives the reasons for which triple.c is compiled.
fn reasons(project: &Project, exit_code: i32) -> Vec<String> {
    let run = project.run("test -v");
    run.check(exit_code, &[]);
    run.text
        .lines()
        .filter_map(|line| line.strip_prefix("compiling triple.c for riscy on qemu: "))
        .map(str::to_owned)
        .collect()
}

#[test]
fn each_compilation_has_its_reason() {
    let project = project();
    assert_eq!(reasons(&project, 0), ["it has not been compiled before"]);
    assert_eq!(reasons(&project, 0), [""; 0]);

    project.edit("triple.c", "FACTOR * x", "x * FACTOR");
    assert_eq!(reasons(&project, 0), ["it has changed"]);

    project.edit("second/factor.h", "3", "4");
    assert_eq!(reasons(&project, 1), ["second/factor.h has changed"]);

    project.write("first/factor.h", "#define FACTOR (1 + 2)\n");
    assert_eq!(reasons(&project, 0), ["a header now exists that was missing: first/factor.h"]);

    project.edit("testset.toml", "include =", "defines = { UNUSED = 1 }\ninclude =");
    assert_eq!(reasons(&project, 0), ["its flags have changed"]);

    std::fs::remove_file(project.path("first/factor.h")).unwrap();
    assert_eq!(reasons(&project, 1), ["first/factor.h no longer exists"]);
}

#[test]
fn a_compilers_command_can_be_pasted_and_the_report_stays_readable() {
    let project = project();
    let run = project.test("-v");
    run.check(0, &["qemu-system-riscv32 -M virt", "program.elf"]);
    run.check(0, &["linking for riscy on qemu: triple.c, crosscheck's own code\n"]);
    run.check(0, &["compiling expected.c for the C references: "]);
    assert_eq!(run.statuses("triple"), "passed passed passed");

    let mut after_reason = run.text.lines().skip_while(|line| !line.starts_with("compiling triple.c"));
    let command = after_reason.nth(1).unwrap().strip_prefix("$ ").unwrap();
    let paste = || Outcome::of(project.program("sh").args(["-c", command]));
    paste().check(0, &[]);
    project.write("second/factor.h", "#error this is the file that it reads\n");
    paste().check(1, &["this is the file that it reads"]);

    let quiet = project.run("test");
    assert!(!quiet.text.contains("compiling triple.c") && !quiet.text.contains("$ "), "{}", quiet.text);
}
