//! `init` on libraries as their makers have laid them out, and what one function of a large library costs.

use serde_json::json;

use crate::support::Project;

#[track_caller]
fn check_settings(project: &Project, parts: &[&str]) {
    let settings = project.read("crosscheck.toml");
    for part in parts {
        assert!(settings.contains(part), "no {part:?} in\n{settings}");
    }
}

/// Each of two sources builds only with its own define, and with its own `config.h`.
fn with_compile_commands() -> (Project, String) {
    let project = Project::bare();
    project.write("include/lib.h", "int left(int x);\nint right(int x);");
    let mut entries = Vec::new();
    for (side, value) in [("left", 1), ("right", 2)] {
        project.write(&format!("{side} conf/config.h"), format!("#define CONFIG {value}"));
        let check = format!("_Static_assert(CONFIG == {value} && SIDE == {value} && sizeof NAME == 4, \"\");");
        let code = format!("#include <config.h>\n{check}\nint {side}(int x) {{ return x ^ {value}; }}");
        project.write(&format!("src/{side}.c"), code);
        let command = format!(
            r#"cc -I../include "-I../{side} conf" -DSIDE={value} '-DNAME="a b"' -mavx2 -std=c11 -c ../src/{side}.c"#
        );
        entries.push(
            json!({ "directory": project.path("build"), "file": format!("../src/{side}.c"), "command": command }),
        );
    }
    project.write("src/unused.c", "this is not built");
    (project, serde_json::to_string_pretty(&entries).unwrap())
}

#[test]
fn each_source_keeps_the_settings_of_its_compile_command() {
    let (project, commands) = with_compile_commands();
    project.write("build/compile_commands.json", format!("\u{feff}{}", commands.replace('\n', "\r\n")));
    project.run("init").check(0, &[]);
    check_settings(&project, &["[[library.groups]]", "SIDE = 2", "flags = [\"-std=c11\"]"]);
    assert!(!project.read("crosscheck.toml").contains("unused"));
    project.run("new --all").check(0, &["2 ready"]);
    project.run("test").check(0, &["16 passed"]);
}

#[test]
fn compile_commands_that_cannot_be_used_are_named() {
    let (project, commands) = with_compile_commands();
    project.write("other.json", "[\n{ \"file\": 3 }]");
    project.run("init --compile-commands other.json").check(2, &["no list of compile commands", "other.json:2"]);
    project.write("compile_commands.json", commands.replace("src/", "gone/"));
    project.run("init").check(0, &["compile_commands.json is not used"]);
    check_settings(&project, &["src/**/*.c"]);
}

fn nested_library(project: &Project, folder: &str) {
    let header = "#ifndef PORTABLE\n#include \"chip.h\"\n#else\n#define WORD int\n#endif\nWORD add(WORD a, WORD b);";
    project.write(&format!("{folder}Core/Include/dsp/add.h"), header);
    project.write(&format!("{folder}Core/Private/helpers.h"), "#ifdef OWN\n#include OWN\n#endif\n#define PLUS ^");
    let source = "#include \"dsp/add.h\"\n#include \"helpers.h\"\nWORD add(WORD a, WORD b) { return a PLUS b; }";
    project.write(&format!("{folder}Source/Basic/add.c"), source);
    project.write(&format!("{folder}Source/Basic/all.c"), "/* Builds the folder. */\r\n#include \"add.c\"\r\n");
    project.write(&format!("{folder}Source/Tests/add_test.c"), "int add(void) { return 0; }");
}

#[test]
fn nested_include_folders_are_found_and_a_source_that_only_includes_others_is_left_out() {
    let project = Project::bare();
    nested_library(&project, "");
    project.run("init").check(0, &[]);
    let exclude = "exclude = [\"Source/Basic/all.c\", \"Source/Tests\"]";
    check_settings(&project, &[exclude, "[\"Core/Include\", \"Core/Private\"]", "defines = { PORTABLE = 1 }"]);
    project.run("new --all").check(0, &["1 untested function: 1 ready"]);
}

#[test]
fn a_missing_header_is_looked_for_in_the_repository_around() {
    let project = Project::bare();
    nested_library(&project, "dsp/");
    project.write("chips/Include/chip.h", "#define WORD short");
    project.shell("git init -q .");
    assert!(project.command("init").current_dir(project.path("dsp")).output().unwrap().status.success());
    let settings = project.read("dsp/crosscheck.toml");
    assert!(settings.contains("\"../chips/Include\"") && !settings.contains("PORTABLE"), "{settings}");
}

#[test]
fn a_header_that_the_build_makes_is_not_replaced_by_a_macro() {
    let project = Project::bare();
    nested_library(&project, "");
    project.write("Core/Include/chip.h.in", "#define WORD @WORD@");
    project.run("init").check(0, &["includes chip.h, which its own build makes from Core/Include/chip.h.in"]);
    assert!(!project.read("crosscheck.toml").contains("PORTABLE"));
    project.run("new --all").check(2, &["no header that can be read declares a function", "'chip.h' file not found"]);
}

#[test]
fn an_inline_function_may_declare_a_type_in_its_body() {
    let project = Project::bare();
    let body = "(float x) { typedef union { float f; int i; } both; return (both){ .f = x }.i; }";
    project.write("lib.h", format!("static inline int bits{body}\nstatic __inline__ int more_bits{body}"));
    project.write("lib.c", "#include \"lib.h\"");
    project.run("init").check(0, &[]);
    project.run("new --all").check(0, &["2 ready"]);
}

#[test]
fn a_function_that_a_macro_names_compiles_few_sources() {
    let project = Project::new();
    project.write("crosscheck.toml", "library.sources = ['src/*.c']");
    for number in 0..200 {
        project.write(&format!("src/f{number}.c"), format!("int lib_f{number}(int x) {{ return x; }}"));
    }
    project.write("src/sizes.c", "#define MAKE(n) int lib_times_##n(int x) { return x * n; }\nMAKE(16)");
    let testset = "function = 'lib_times_16'\nreference = 'none'\nreturns = { type = 'int', value = 32 }
args = [{ name = 'x', kind = 'scalar', type = 'int', value = 2 }]";
    project.write("t/testset.toml", testset);
    let run = project.run("test");
    let compiled = run.check(0, &["1 passed"]).text.split("compiled ").nth(1).unwrap().split(' ').next().unwrap();
    assert!(compiled.parse::<u32>().unwrap() < 60, "{}", run.text);
}

#[test]
fn a_tag_in_a_comment_does_not_name_a_struct() {
    let project = Project::bare();
    project.write("lib.h", "/** @struct pair */\ntypedef struct { int a, b; } pair;\nint first(const pair *p);");
    project.write("lib.c", "#include \"lib.h\"\nint first(const pair *p) { return p->a; }");
    project.run("init").check(0, &[]);
    project.run("new --all").check(0, &["1 ready"]);
}
