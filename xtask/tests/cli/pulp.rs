//! Python testsets and references, and the PULP layer.

use crate::support::Project;

const SUM: &str = "test/sum/gen_stimuli.py";

fn tree() -> Project {
    let project = Project::fixture("pulp");
    std::fs::remove_file(project.path("crosscheck.toml")).unwrap();
    project.run("init").check(0, &["crosscheck test"]);
    project
}

#[test]
fn every_feature_passes_when_right_and_fails_when_wrong() {
    let mut project = tree();
    project.run("test --platform host").check(0, &["16 passed"]);
    project.run("test").check(0, &["16 passed"]);
    assert!(project.read("target/crosscheck/qemu/bench.csv").contains("sum_q16,riscy,len=9; shift=2; bytes=18,"));
    assert!(!project.path("test/sum/__pycache__").exists());
    project.env.push(("TFLAGS", "-DWRONG=1 -O1".into()));
    let run = project.test("");
    assert_eq!(run.statuses(""), ["failed"; 16].join(" "));
    assert!(run.finds("gain", "mismatch", "dst")["detail"].is_null(), "extended_output=False");
    assert_eq!(
        run.finds("clamp", "mismatch", "actual")["source"],
        project.line_of("test/clamp/testset.cfg", "(\"values\"")
    );
}

#[test]
fn selection_works_as_for_toml() {
    let project = tree();
    let list = project.run("list");
    list.check(0, &["test/sum:riscy:sum_q16:len=1,shift=2,cores=3\n", "test/gain:riscy:gain_f32:shape=[3 4]\n"]);
    project.run("test -f sum_i16 --set len=1..40").check(0, &["120 passed"]);
    project
        .run("test --case test/spread/other:ibex:spread_i8: --case 'test/gain:riscy:gain_f32:shape=[3 4]'")
        .check(0, &["2 passed"]);
    let below = crate::support::Outcome::of(project.command("test").current_dir(project.path("test/clamp")));
    below.check(0, &["2 passed"]);
}

#[test]
fn a_result_is_computed_once_until_something_that_it_read_changes() {
    let project = tree();
    project.write("test/sum/bias.txt", "0");
    project.edit(
        SUM,
        "    return helper",
        "    open('log', 'a').write('x')\n    return int(open('bias.txt').read()) + helper",
    );
    let calls = |args: &str, code| {
        project.write("test/sum/log", "");
        project.run(&format!("test -j 1 -f sum_i16$ {args}")).check(code, &[]);
        project.read("test/sum/log").len()
    };
    assert_eq!([calls("", 0), calls("", 0), calls("--seed 1", 0)], [2, 0, 2]);
    project.write("test/sum/bias.txt", "1");
    assert_eq!(calls("", 1), 2);
    project.edit("test/sum/helper.py", "return", "return -1 +");
    assert_eq!(calls("", 0), 2);
}

fn tree_that_counts_boots() -> Project {
    let project = tree();
    project.script(
        "counting",
        &format!("echo \"$*\" >> '{}'\nexec qemu-system-riscv32 \"$@\"", project.path("boots").display()),
    );
    project.write("crosscheck.toml", project.read("crosscheck.toml") + "[platforms.qemu]\nprogram = ['./counting']");
    project
}

#[test]
fn a_run_boots_once_a_device_and_resolves_each_point_once() {
    let project = tree_that_counts_boots();
    project.edit("test/sum/testset.cfg", "2 * env", "2 * open('log', 'a').write('x') * env");
    project.run("test -j 1 test/sum").check(0, &["10 passed"]);
    assert_eq!((project.read("boots").matches("program.elf").count(), project.read("test/sum/log").len()), (2, 10));
}

#[test]
fn workers_share_a_slow_reference_and_compute_no_result_twice() {
    let project = tree_that_counts_boots();
    project.edit(SUM, "    print(", "    open('log', 'a').write('x'); __import__('time').sleep(0.02)\n    print(");
    let boots_and_calls = |args: &str, passed: &str| {
        project.write("test/sum/log", "");
        project.write("boots", "");
        project.run(&format!("test -j 2 -f sum_i16$ {args}")).check(0, &[passed]);
        (project.read("boots").matches("program.elf").count(), project.read("test/sum/log").len())
    };
    assert_eq!(boots_and_calls("--set len=1..30", "60 passed"), (2, 30));
    assert_eq!(boots_and_calls("-d ibex --set len=31..32", "2 passed"), (1, 2));
    assert_eq!(boots_and_calls("-d ibex --set len=33..160", "128 passed"), (2, 128));
}

#[test]
fn a_faulty_reference_is_an_error_at_its_line() {
    let project = tree();
    let faults = [
        "1 / 0",
        "return [1, 2]",
        "while True: pass",
        "import os; os._exit(3)",
        "raise SystemExit",
        "return None",
        "import pywt_",
    ];
    let lines = faults.iter().zip(1..).map(|(fault, len)| format!("    if env['len'] == {len}:\n        {fault}\n"));
    project.edit(SUM, "    print(", &format!("{}    print(", lines.collect::<String>()));
    let run = project.test("-d ibex -f sum --set len=1..8 --timeout 1");
    assert_eq!(run.statuses(""), "error error error error error error error passed");
    for (len, words, line) in [
        (1, "ZeroDivisionError", "1 / 0"),
        (2, "has 2 elements, and 1 are needed", "def compute_result"),
        (3, "time limit", "while True"),
        (4, "Python ended (exit status: 3)", "import helper"),
        (6, "is None", "def compute_result"),
        (7, "-m pip install pywt_", "import pywt_"),
    ] {
        assert_eq!(run.finds(&format!("len={len},"), "reference", words)["source"], project.line_of(SUM, line));
    }
}

#[test]
fn a_broken_file_is_a_planning_issue_at_its_line() {
    let project = tree();
    for (from, to, words) in [
        ("\"var_type\", \"len\"", "\"var_type\", \"lenn\"", "no variable `lenn`"),
        ("lambda version: 1", "lambda versio: 1", "the parameter `versio`"),
        ("\"uint32_t\"", "\"u32\"", "unknown type `u32`"),
        ("[1, 9]", "[1, nine]", "NameError"),
        ("[1, 9]", "[1 9]", "SyntaxError"),
        ("[1, 9]", "[]", "has no values"),
    ] {
        project.edit("test/sum/testset.cfg", from, to);
        project.run("list").check(1, &[words, &project.line_of("test/sum/testset.cfg", to), "clamp_i32"]);
        project.edit("test/sum/testset.cfg", to, from);
    }
    project.write(
        "test/sum/testset.cfg",
        format!("\u{feff}{}", project.read("test/sum/testset.cfg").replace('\n', "\r\n")),
    );
    project.run("list").check(0, &["sum_q16"]);
}

#[test]
fn python_and_numpy_are_needed_only_where_they_are_used() {
    let mut project = tree();
    let mut plain = Project::simple();
    project.script("bare", "exec /usr/bin/python3 -S \"$@\"");
    project.env.push(("CROSSCHECK_PYTHON", "./bare".into()));
    project.run("test test/sum").check(2, &["bare lacks it", "-m pip install 'numpy<2'"]);
    for one in [&mut project, &mut plain] {
        one.env.push(("CROSSCHECK_PYTHON", "absent".into()));
    }
    project.run("list").check(2, &["absent was not found"]);
    plain.run("test").check(0, &[]);
}

#[test]
fn recorded_failures_are_green_and_new_ones_red() {
    let project = tree();
    project.write("test/stale/testset.cfg", "stale");
    project.edit(
        "src/kernels.c",
        "int32_t sum = WRONG;",
        "int32_t sum = len > 8;\n    while (len == 1 && hal_is_fc());",
    );
    project.run("test --timeout 3 --write-known-failures").check(1, &["known failures to crosscheck.toml"]);
    let settings = project.read("crosscheck.toml");
    assert!(settings.contains("# where to look"), "comments stay");
    let run = project.test("--timeout 3 --write-known-failures");
    run.check(0, &["1 known planning issue"]).finds("ibex:sum_i16:len=1", "timeout", "within 0.3 s");
    assert_eq!(project.read("crosscheck.toml"), settings);
    project.run("test --set len=10 -f sum_i16").check(1, &["2 failed"]);
}

#[test]
fn a_toml_testset_may_have_a_python_reference() {
    let project = Project::simple();
    project.edit(
        "neg/testset.toml",
        "c = \"expected\", sources = [\"reference.c\"] }",
        "python = 'model.py' }\ncalls = 2",
    );
    project.edit("neg/testset.toml", "len = \"len\"", "len = \"len\", per_call = true");
    project.write("neg/model.py", "def compute_result(result, inputs, env, fix_point):\n    return -inputs['a'].value");
    project.run("test").check(0, &["5 passed"]);
    project.edit("neg/kernel.c", "-a[", "a[");
    project.run("test").check(1, &["5 failed"]);
}

#[test]
fn the_portable_builtins_compute_what_the_instructions_do() {
    let project = Project::fixture("builtins");
    project.run("test").check(0, &["72 passed"]);
    project.run("test --platform host").check(0, &[]);
    project.run("check --platform gvsoc").check(0, &[]);
}

#[test]
#[ignore = "needs gvsoc"]
fn real_gvsoc_runs_the_builtins_as_instructions_and_the_layer() {
    let project = Project::fixture("builtins");
    let count = |platform: &str| {
        project.test(platform).check(0, &["72 passed"]).cases("")[0]["counters"]["instructions"].as_u64()
    };
    assert!(count("--platform gvsoc") < count("--platform qemu"));
    tree().run("test --platform gvsoc").check(0, &["16 passed"]);
}

#[test]
fn what_pulp_dsps_own_module_accepts_works() {
    let project = Project::new();
    project.write("crosscheck.toml", "library = { sources = ['k.c'], headers = ['k.h'] }");
    project.write("k.h", "#include <stdint.h>\ntypedef struct { int (*map)(int); const int32_t *in; } job;");
    project.write(
        "k.c",
        "#include \"k.h\"\nvoid map_i32s_xpulpv2(job *job, int (*more)(void), int32_t *out, uint32_t len)
        { while (len--) out[len] = job->map(job->in[len]) + more(); }",
    );
    let testset = r##"from pulp_dsp_test import *
def job(env, arg_name):
    return """#define SHIFT %d
static const int offsets[] = {0, SHIFT}; /* } */
int twice(int len) { return 2 * len; }
static inline int map(int x) { return twice(x) + offsets[1]; }
job %s = { .map = map, .in = %s };""" % (env["len"], arg_name("task"), arg_name("src"))
arguments = [
    ArrayArgument("src", "var_type", "len", in_function=False),
    CustomArgument("task", job, as_ptr=True),
    CustomArgument("more", lambda: "static int zero(void) { return 0; }\nint (*more)(void) = zero;"),
    OutputArgument("dst", "ret_type", "len"),
    Argument("len", "uint32_t", "len"),
]
TestConfig = generate_test("map", arguments, [SweepVariable("len", [3, 30])], {"riscy": {"i32s_xpulpv2": True}},
                           extended_output=True, n_ops=lambda NAME: 2 * NAME["len"])"##;
    project
        .write("gen_stimuli.py", "def compute_result(wanted, args, e, fp):\n    return 2 * args[0].value + e['len']");
    for name in ["sizes", "v"] {
        project.write("testset.cfg", testset.replace("NAME", name));
        assert_eq!(project.test("").check(0, &["2 passed"]).cases("len=30")[0]["bench"]["ops"], 60);
    }
    project
        .write("gen_stimuli.py", "def compute_result(r, env, inputs, **rest):\n    return inputs['src'].value + 1e5");
    let table = project.test("").finds("len=30", "mismatch", "30 of 30")["detail"].clone();
    assert_eq!(table.as_str().unwrap().lines().count(), 31);
    project.run("debug .:riscy:map_i32s_xpulpv2:len=3").check(1, &["reproducer.c"]);
    project.shell("target/crosscheck/qemu/debug/run.sh 2>&1 | grep FAILED");
}
