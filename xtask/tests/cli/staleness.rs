//! Whatever a tool reads, or looks for and does not find, belongs to the key of what it made.

use crate::support::{Project, triple};

/// `before` and `after` are lines for the shell. The kernel is right after the first, also from the cache, and wrong
/// after the second.
#[track_caller]
fn check_build(settings: &str, kernel: &str, before: &str, after: &str) {
    // A reference in C would be linked for the host with the same flags, and these name files for RISC-V.
    let project = with_python(settings, "FACTOR = 3");
    project.write("triple.c", format!("{kernel}\n{}", triple("FACTOR * x")));
    project.shell(before);
    project.run("test").check(0, &["3 passed"]);
    project.run("test").check(0, &["compiled 0 files"]);
    project.shell(after);
    project.run("test").check(1, &["3 failed"]);
}

const RIGHT: &str = "echo '#define FACTOR 3'";
const WRONG: &str = "echo '#define FACTOR 4'";

#[test]
fn a_header_that_appears_earlier_on_the_path_is_seen() {
    let with = |flags: &str| format!("sources = ['triple.c']\nflags = [{flags}]");
    for (flags, line, first, hiding) in [
        ("'-Inew', '-Iold'", "#include <f.h>", "old/f.h", "new/f.h"),
        ("'-iquote', 'new', '-isystem', 'old'", "#include \"sub/f.h\"", "old/sub/f.h", "new/sub/f.h"),
        ("'-Iold', '-include', 'f.h'", "", "old/f.h", "f.h"),
        ("'-Inew/in', '-Iold/in'", "#include <../f.h>", "old/in/../f.h", "new/in/../f.h"),
        ("'-isystem', 'old', '-MMD', '-MP'", "#include <f.h>", "old/f.h", "old/f.h"),
    ] {
        let write = |content: &str, path: &str| format!("mkdir -p $(dirname {path}) && {content} >{path}");
        check_build(&with(flags), line, &write(RIGHT, first), &write(WRONG, hiding));
    }
    let beside_the_includer = format!("mkdir -p inc/sub && echo '#include \"f.h\"' >inc/sub/a.h && {RIGHT} >inc/f.h");
    check_build(&with("'-Iinc'"), "#include <sub/a.h>", &beside_the_includer, &format!("{WRONG} >inc/sub/f.h"));
    let linked = format!("mkdir system && {RIGHT} >a.h && {WRONG} >b.h && ln -s ../a.h system/f.h");
    check_build(&with("'-isystem', 'system'"), "#include <f.h>", &linked, "ln -sf ../b.h system/f.h");
}

#[test]
fn a_header_that_is_only_asked_about_is_seen() {
    let asks = "#if __has_include(\"tuning.h\")\n#define FACTOR 4\n#else\n#define FACTOR 3\n#endif";
    check_build("sources = ['triple.c']", asks, "true", "touch tuning.h");
    let precompile = format!("{WRONG} >other.h && $CC -O2 -g other.h -o f.h.gch");
    check_build("sources = ['triple.c']", "#include \"f.h\"", &format!("{RIGHT} >f.h"), &precompile);

    let project = Project::scalar("sources = ['triple.c']\ndefines = { NAME = '\"tuning.h\"' }");
    project.write("triple.c", format!("{}\n{}", asks.replace("\"tuning.h\"", "NAME"), triple("FACTOR * x")));
    project.run("test").check(0, &[]);
    project.write("tuning.h", "");
    project.run("test").check(1, &["3 failed"]);
}

#[test]
fn what_the_assembler_reads_is_seen() {
    let external = "extern const char factor;\n#define FACTOR factor";
    let inline = format!("{external}\n__asm__(\".data\\nfactor: .incbin \\\"factor.bin\\\"\\n.text\");");
    check_build("sources = ['triple.c']", &inline, r"printf '\3' >factor.bin", r"printf '\4' >factor.bin");
    let plain =
        r#"mkdir old new && printf '.data\n.globl factor\nfactor: .include "f.inc"\n' >f.s && echo .byte 3 >old/f.inc"#;
    let settings = "sources = ['triple.c', 'f.s']\nflags = ['-Wa,-Inew,-Iold']";
    check_build(settings, external, plain, "echo .byte 4 >old/f.inc");
    check_build(settings, external, plain, "echo .byte 4 >new/f.inc");
}

#[test]
fn files_that_flags_name_are_seen() {
    let nested = "echo @inner >outer && echo -DFACTOR=3 >inner";
    check_build("sources = ['triple.c']\nflags = ['@outer']", "", nested, "echo -DFACTOR=4 >inner");
    let specs = |factor: u32| format!(r"printf '*cpp:\n+ -DFACTOR={factor}\n\n' >own.specs");
    check_build("sources = ['triple.c']\nflags = ['--specs=own.specs']", "", &specs(3), &specs(4));
}

#[test]
fn what_the_linker_reads_is_seen() {
    let with = |flags: &str| format!("sources = ['triple.c']\nflags = [{flags}]");
    let called = "int factor(void);\n#define FACTOR factor()";
    let object = |factor: u32| format!("echo 'int factor(void) {{ return {factor}; }}' >f.c && $CC -c f.c");
    let archive =
        |factor: u32, folder: &str| format!("{} && mkdir -p {folder} && ar rcs {folder}/libf.a f.o", object(factor));
    check_build(&with("'-Lnew', '-Lold', '-lf'"), called, &archive(3, "old"), &archive(4, "old"));
    check_build(&with("'-Lnew', '-Lold', '-lf'"), called, &archive(3, "old"), &archive(4, "new"));
    check_build(&with("'thin.a'"), called, &format!("{} && ar rcsT thin.a f.o", object(3)), &object(4));

    let absolute = "extern char factor[];\nstatic char *volatile address = factor;\n#define FACTOR (int)address";
    let included = "echo 'INCLUDE inner.ld' >outer.ld && echo 'factor = 3;' >inner.ld";
    check_build(&with("'-Wl,outer.ld'"), absolute, included, "echo 'factor = 4;' >inner.ld");
    check_build(&with("'-Wl,@words'"), absolute, "echo --defsym=factor=3 >words", "echo --defsym=factor=4 >words");
}

#[test]
fn a_cache_without_mode_bits_still_runs() {
    let mut project = Project::simple();
    project.env.retain(|(name, _)| *name != "CROSSCHECK_CACHE");
    project.run("test --platform host").check(0, &[]);
    project.shell("chmod 444 target/crosscheck/cache/blobs/*");
    project.run("test --platform host").check(0, &["5 passed", "compiled 0 files"]);
}

/// A project whose reference is `FACTOR * x`, where `top` sets FACTOR. It logs each call.
fn with_python(settings: &str, top: &str) -> Project {
    let project = Project::scalar(settings);
    project.edit("testset.toml", "c = 'expected', sources = ['expected.c']", "python = 'model/gen.py'");
    let body = "def compute_result(result, inputs):\n    open('../calls', 'a').write('x')\n    return FACTOR * inputs[0].value";
    project.write("model/gen.py", format!("import glob, os, pathlib, subprocess\n{top}\n{body}\n"));
    project
}

/// Gives how many results the second of two runs computed. After `change` they are wrong.
#[track_caller]
fn recomputed(top: &str, before: &str, change: &str) -> usize {
    let project = with_python("sources = ['triple.c']", top);
    project.shell(&format!("cd model && {before}"));
    project.run("test").check(0, &["3 passed"]);
    project.write("calls", "");
    project.run("test --no-corners").check(0, &["3 passed"]);
    let calls = project.read("calls").len();
    project.shell(&format!("cd model && {change}"));
    project.run("test").check(1, &["3 failed"]);
    calls
}

#[test]
fn a_python_result_follows_what_its_script_looks_for() {
    for (top, before, change) in [
        ("FACTOR = 4 if pathlib.Path('wide').is_file() else 3", "true", "touch wide"),
        ("FACTOR = 4 if os.access('../wide', os.F_OK) else 3", "true", "mkdir ../wide"),
        ("FACTOR = 3 + len(glob.glob('tables/*.txt'))", "mkdir tables", "touch tables/one.txt"),
        ("FACTOR = int(open(b'factor', 'r+').read())", "echo 3 >factor", "echo 4 >factor"),
        (
            "try:\n    from tuned import FACTOR\nexcept ImportError:\n    FACTOR = 3",
            "true",
            "echo FACTOR = 4 >tuned.py",
        ),
        ("from tuned import FACTOR", "echo FACTOR = 3 >tuned.py", "mkdir tuned && echo FACTOR = 4 >tuned/__init__.py"),
        (
            "import numpy\nFACTOR = int(numpy.fromfile('factor', 'u1')[0])",
            r"printf '\3' >factor",
            r"printf '\4' >factor",
        ),
    ] {
        assert_eq!(recomputed(top, before, change), 0, "{top}");
    }
}

#[test]
fn what_python_hands_to_others_is_not_cached() {
    let library = |factor: u32| format!("echo 'int f(void) {{ return {factor}; }}' >f.c && gcc -shared f.c -o f.so");
    for (top, before, change) in [
        (
            "FACTOR = int(subprocess.check_output(['cat', 'factor']))",
            "echo 3 >factor".to_owned(),
            "echo 4 >factor".to_owned(),
        ),
        ("FACTOR = os.system('sh status') >> 8", "echo exit 3 >status".to_owned(), "echo exit 4 >status".to_owned()),
        ("import ctypes\nFACTOR = ctypes.CDLL('./f.so').f()", library(3), library(4)),
    ] {
        assert_eq!(recomputed(top, &before, &change), 3, "{top}");
    }
}

#[test]
fn a_python_result_follows_the_environment() {
    let mut project =
        with_python("sources = ['triple.c']", "import tuned\nFACTOR = int(os.getenv('FACTOR', tuned.FACTOR))");
    project.write("one/tuned.py", "FACTOR = 3");
    project.write("other/tuned.py", "FACTOR = 4");
    let [one, other] = ["one", "other"].map(|name| project.path(name).display().to_string());
    for (variable, code) in [
        (("PYTHONPATH", one.clone()), 0),
        (("PYTHONPATH", other), 1),
        (("PYTHONPATH", one), 0),
        (("FACTOR", "4".into()), 1),
    ] {
        project.env.push(variable);
        project.run("test").check(code, &[]);
    }
}
