//! Corner runs and poison. Each wrong kernel passes on its seeded inputs, and has a right twin.

use serde_json::Value;

use crate::support::{Outcome, Project};

/// `PICK(wrong, right)` is its first operand under `-DBUG`.
const PRELUDE: &str = "#include <fenv.h>\n#include <math.h>\n#include <stdint.h>
#ifdef BUG\n#define PICK(wrong, right) (wrong)\n#else\n#define PICK(wrong, right) (right)\n#endif
#define EACH for (int i = 0; i < n; i++)
#define CLIP(x) ((x) > 32767 ? 32767 : (x) < -32768 ? -32768 : (x))\n";
const BY_C: &str = "reference = { c = 'ref', sources = ['ref.c'] }";

/// A testset for `signature`, whose parameter `n` is the length of every array.
struct Kernel<'a> {
    signature: &'a str,
    body: &'a str,
    /// The body of the C reference, if that is not the kernel's right form.
    reference: Option<&'a str>,
    keys: String,
    /// More keys for the checked result.
    check: &'a str,
}

fn kernel<'a>(signature: &'a str, body: &'a str) -> Kernel<'a> {
    Kernel { signature, body, reference: None, keys: BY_C.to_owned(), check: "" }
}

impl Kernel<'_> {
    fn add_to(&self, project: &Project, folder: &str) {
        let (returned, parameters) = self.signature.trim_end_matches(')').split_once(" k(").unwrap();
        let mut args = Vec::new();
        for parameter in parameters.split(", ") {
            let (ty, name) = parameter.trim_start_matches("const ").split_once(' ').unwrap();
            let kind = match name {
                "n" => "'scalar', value = 'len'".to_owned(),
                "*out" => format!("'output', len = 'len'{}", self.check),
                "*work" => "'scratch', len = 'len'".to_owned(),
                _ if name.starts_with('*') => "'input', len = 'len'".to_owned(),
                _ => "'scalar'".to_owned(),
            };
            args.push(format!("{{ name = '{}', type = '{ty}', kind = {kind} }}", name.trim_start_matches('*')));
        }
        let mut testset =
            format!("function = 'k'\nsources = ['k.c']\nsweep = {{ len = [6, 12, 19] }}\n{}\n", self.keys);
        testset += &format!("args = [{}]\n", args.join(",\n"));
        if returned != "void" {
            testset += &format!("returns = {{ type = '{returned}'{} }}\n", self.check);
        }
        project.write(&format!("{folder}/testset.toml"), testset);
        project.write(&format!("{folder}/k.c"), format!("{PRELUDE}{} {{ {} }}\n", self.signature, self.body));
        let signature = self.signature.replace(" k(", " ref(");
        let reference = self.reference.unwrap_or(self.body);
        project.write(&format!("{folder}/ref.c"), format!("#undef BUG\n{PRELUDE}{signature} {{ {reference} }}\n"));
    }

    /// A project with this kernel in the folder `k`.
    fn project(&self) -> Project {
        let project = Project::new();
        self.add_to(&project, "k");
        project
    }
}

fn with_bug(project: &Project, args: &str) -> Outcome {
    Outcome::of(project.command(args).env("TFLAGS", "-DBUG"))
}

/// The first finding of the first case of a testset that has one.
#[track_caller]
fn first_finding(run: &Outcome, testset: &str) -> Value {
    let cases = run.cases("").into_iter().filter(|case| case["testset"] == testset);
    cases.map(|case| case["findings"][0].clone()).find(Value::is_object).unwrap_or_else(|| panic!("{testset} passes"))
}

fn q15_product() -> Kernel<'static> {
    let body = "EACH { int p = a[i] * b[i] >> 15; out[i] = PICK(i && a[i - 1] == a[i] && b[i - 1] == b[i], 0) ? p : CLIP(p); }";
    kernel("void k(const int16_t *a, const int16_t *b, int16_t *out, int n)", body)
}

pub fn finds_the_product_that_overflows(flags: &str) {
    let project = q15_product().project();
    project.run(&format!("test {flags}")).check(0, &["corner runs"]);
    with_bug(&project, &format!("test {flags}")).check(1, &["with a = all -32768, b = all -32768 (corner `least`)"]);
}

#[test]
fn each_corner_catches_a_kernel_that_only_it_shows_to_be_wrong() {
    let one = "int k(const int16_t *a, int n)";
    let two = "int k(const int16_t *a, const int16_t *b, int n)";
    let floats = "int k(const float *a, int n)";
    let all = |condition: &str| format!("int all = 1; EACH all &= {condition}; return PICK(all, 0);");
    let any = |condition: &str| format!("int any = 0; EACH any |= {condition}; return PICK(any, 0);");
    let kinds = [
        ("least", one, all("a[i] == -32768")),
        ("greatest", one, all("a[i] == 32767")),
        ("opposite", two, all("a[i] == 32767 && b[i] == -32768")),
        ("zero", one, all("a[i] == 0")),
        ("constant", one, all("a[i] == -1")),
        ("alternating", one, all("a[i] == (i % 2 ? 32767 : -32768)")),
        ("negative", one, all("a[i] < 0 && a[i] > -32768 && n > 12")),
        ("positive", one, all("a[i] > 0 && a[i] < 32767 && n > 12")),
        ("rising", one, all("n > 6 && (i == 0 || a[i] > a[i - 1])")),
        ("falling", one, all("n > 6 && (i == 0 || a[i] < a[i - 1])")),
        ("single", one, all("(a[i] != 0) == (i == 16) && n > 16")),
        ("edges", one, any("a[i] == 32766")),
        ("pairs", two, any("a[i] == -32768 && b[i] == 2047")),
        (
            "halves",
            one,
            all("a[i] != 0 && (a[i] & 15) * (a[i] >> 8) * ((a[i] >> 8) + 1) == 0 && a[0] != a[1] && n > 12"),
        ),
        ("small", one, all("a[i] * a[i] < 25 && (a[0] != a[1] || a[2] != a[3])")),
        ("magnitudes", one, any("a[i] > 70 && a[i] < 120 && n > 12")),
        ("tiny", floats, any("a[i] != 0 && a[i] * a[i] < 1e-38f")),
        ("subnormal", floats, any("fpclassify(a[i]) == FP_SUBNORMAL")),
        ("nearly_equal", floats, all("fabsf(a[i] / a[0] - 1) < 1e-5f && (a[0] != a[1] || a[2] != a[3])")),
        ("equal", two, all("a[i] == b[i] && (i == 0 || a[i] != a[i - 1]) && a[0] != -32768 && a[0] != 32767")),
        ("one_difference", two, all("(a[i] == b[i]) == (i != 16) && n > 16")),
        ("mirrored", two, all("a[i] == -b[i] && a[0] != a[1]")),
    ];
    let project = Project::new();
    for (corner, signature, body) in &kinds {
        kernel(signature, body).add_to(&project, corner);
    }
    project.run("test").check(0, &[]);
    // Several corners can show one fault, so each kernel gets its own corner alone.
    let mut not_caught = Vec::new();
    for (corner, ..) in &kinds {
        let others = kinds.iter().map(|kind| kind.0).filter(|other| other != corner).collect::<Vec<_>>().join("', '");
        project.edit(&format!("{corner}/testset.toml"), "sweep", &format!("skip_corners = ['{others}']\nsweep"));
    }
    let run = with_bug(&project, "test --format json");
    for (corner, ..) in &kinds {
        let is_caught = |case: &Value| case["findings"][0]["corner"]["name"] == *corner;
        if !run.cases("").iter().filter(|case| case["testset"] == *corner).any(is_caught) {
            not_caught.push(*corner);
        }
    }
    assert_eq!(not_caught, [""; 0]);
}

#[test]
fn a_failure_names_its_corner_everywhere_and_comes_again() {
    let project = q15_product().project();
    let corner = "with a = all -32768, b = all -32768 (corner `least`)";
    let run = with_bug(&project, "test --seed 3 --skip-corner tiny --corner-runs 9");
    run.check(1, &[corner, "inputs: a[1] = -32768, b[1] = -32768", "corner runs in 2 cases"]);
    assert!(project.read("target/crosscheck/qemu/junit.xml").contains(&format!("(allowed: 0); {corner}\"")));
    let again = run.stdout.lines().find_map(|line| line.strip_prefix("  again: TFLAGS=-DBUG crosscheck ")).unwrap();
    assert_eq!(again, "test --seed 3 --skip-corner tiny --corner-runs 9 --case k:riscy:k:len=6");
    with_bug(&project, again).check(1, &[corner]);
    project.run("test --rerun-failed").check(1, &[corner, "2 failed", "--corner-runs 9"]);

    with_bug(&project, "debug k:riscy:k:len=19").check(1, &["len=2", corner, "a = [-32768, -32768]"]);
    let reproduce = || Outcome::of(&mut project.program("target/crosscheck/qemu/debug/run.sh"));
    reproduce().check(1, &["out[1]: expected 32767, got -32768"]);
    project.edit("k/k.c", "#ifdef BUG", "#if 0");
    reproduce().check(0, &["passed"]);
}

#[test]
fn gdb_gets_the_corner_that_fails() {
    let project = q15_product().project();
    project.write("typed", "print *(short *)$a0@3\nkill\n");
    let mut command = project.command("debug k:riscy:k:len=6 --gdb");
    command.env("TFLAGS", "-DBUG").stdin(std::fs::File::open(project.path("typed")).unwrap());
    Outcome::of(&mut command).check(0, &["{-32768, -32768, -32768}"]);
}

#[test]
fn a_failure_deep_in_a_budget_is_repeated_by_a_rerun_and_by_its_shard() {
    let body = "int any = 0; EACH any |= a[i] == -32768 && b[i] == 2047; return PICK(any, 0);";
    let project = kernel("int k(const int16_t *a, const int16_t *b, int n)", body).project();
    let whole = with_bug(&project, "test --set len=1..40 --format json");
    let finding = first_finding(whole.check(1, &[]), "k");
    assert_eq!(first_finding(&project.test("--rerun-failed"), "k"), finding);
    for shard in 1..=2 {
        with_bug(&project, &format!("test --set len=1..40 --shard {shard}/2 --out shard{shard}"));
    }
    project.run("merge shard1 shard2 --out merged").check(1, &[]);
    let merged: Value = serde_json::from_str(&project.read("merged/report.json")).unwrap();
    assert_eq!(merged["corner_runs"], whole.report()["corner_runs"]);
    with_bug(&project, "test --set len=1..40 --shard 2/2 --out shard2 --no-corners");
    project.run("merge shard1 shard2 --out merged").check(2, &["another plan"]);
}

#[test]
fn a_case_keeps_all_that_its_seeded_run_has_measured() {
    let project = q15_product().project();
    let with = with_bug(&project, "test --format json --out with");
    let without = with_bug(&project, "test --format json --out without --no-corners");
    assert_eq!((with.statuses("").as_str(), without.code), ("failed passed failed", 0));
    assert!(!without.text.contains("corner run"));
    for (with, without) in with.cases("").iter().zip(without.cases("")) {
        for key in ["id", "counters", "stack_bytes", "margins", "bench"] {
            assert_eq!(with[key], without[key]);
        }
    }
    assert_eq!(project.read("with/bench.csv"), project.read("without/bench.csv"));
    with_bug(&project, "test --write-known-failures").check(1, &[]);
    with_bug(&project, "test").check(0, &["2 known"]);
}

#[test]
fn corners_work_on_every_platform_and_with_every_reference() {
    for flags in ["--platform host", "--platform qemu-gdb", "--sanitizer all"] {
        finds_the_product_that_overflows(flags);
    }
    let model = "import numpy\ndef compute_result(result, inputs):
    return numpy.minimum(inputs['a'].value.astype(int) * inputs['b'].value >> 15, 32767)";
    let on_target = "EACH out[i] = CLIP(a[i] * b[i] >> 15);\n#if defined BUG && defined __riscv
        if (a[0] == b[0] && a[0] == a[1] && a[0] == -32768) out[0] = 0;\n#endif\n";
    let project = Project::new();
    for (folder, reference) in [("python", "python = '../model.py'"), ("oracle", "platform = 'host'")] {
        Kernel { body: on_target, keys: format!("reference = {{ {reference} }}"), ..q15_product() }
            .add_to(&project, folder);
    }
    let sum =
        kernel("int k(const int16_t *a, int n)", "int s = 0; EACH s += a[i]; return PICK(s < -600000 ? 0 : s, s);");
    Kernel { keys: "reference = { exact = 'sum', inputs = ['a'] }".to_owned(), ..sum }.add_to(&project, "exact");
    project.write("model.py", model);
    project.run("test").check(0, &[]);
    let run = with_bug(&project, "test --format json");
    for testset in ["python", "oracle", "exact"] {
        assert_eq!(first_finding(&run, testset)["corner"]["name"], "least");
    }
}

#[test]
fn corners_can_be_turned_off_or_left_out() {
    let project = kernel("int k(const float *a, int n)", "return PICK(fpclassify(a[0]) == FP_SUBNORMAL, 0);").project();
    let code = |flags: &str| with_bug(&project, &format!("test {flags}")).code;
    assert_eq!(
        [code(""), code("--no-corners"), code("--skip-corner subnormal"), code("--skip-corner tiny")],
        [1, 0, 0, 1]
    );
    project.run("test --skip-corner subnorml").check(2, &["the corners are least, greatest"]);
    project.write("crosscheck.toml", "skip_corners = ['subnormal']");
    assert_eq!(code(""), 0);
    project.write("crosscheck.toml", "corners = false");
    assert_eq!([code(""), code("--corners")], [0, 1]);
    project.edit("k/testset.toml", "sweep", "corners = true\nsweep");
    assert_eq!([code(""), code("--no-corners")], [1, 0]);
    project.edit("k/testset.toml", "corners = true", "corners = false");
    assert_eq!(code("--corners"), 0);
    project.edit("k/testset.toml", "corners = false", "corners = 'lax'");
    project.run("test").check(1, &["`corners` is true, false or \"strict\"", "k/testset.toml:3"]);
    project.edit("k/testset.toml", "corners = 'lax'", "skip_corners = ['subnorml']");
    project.run("test").check(1, &["did you mean `subnormal`?", "k/testset.toml:3"]);
}

#[test]
fn a_testset_cfg_gets_corners_only_from_the_flag() {
    let project = Project::fixture("pulp");
    std::fs::remove_file(project.path("crosscheck.toml")).unwrap();
    project.run("init").check(0, &[]);
    assert_eq!(project.test("test/sum").report()["corner_runs"], 0);
    assert!(project.test("test/sum --corners").report()["corner_runs"].as_u64() > Some(0));
}

#[test]
fn a_float_beyond_its_tolerance_warns_unless_it_is_grossly_wrong() {
    let project = Project::new();
    let add = |folder: &str, signature: &str, body: &str, check: &str| {
        let body = body.replace("REAL", "float").replace("sqrt(", "sqrtf(");
        let reference = body.replace("float", "double").replace("sqrtf(", "sqrt(");
        Kernel { reference: Some(&reference), check, ..kernel(signature, &body) }.add_to(&project, folder);
    };
    let number = "float k(const float *a, int n)";
    let array = "void k(const float *a, float *out, int n)";
    let relative = ", tolerance = { rel = 1e-3 }";
    let mean = "REAL s = 0, q = 0; EACH s += a[i]; s /= n;";
    // The first kernel cancels, the second underflows, and the third divides one rounding error by another.
    let deviation =
        format!("{mean} EACH q += (REAL)a[i] * a[i]; q = q / n - s * s; return sqrt(PICK(q, q < 0 ? 0 : q));");
    add("cancels", number, &deviation, relative);
    add(
        "underflows",
        number,
        "REAL q = 0; EACH q += (REAL)a[i] * a[i]; return PICK(q == n, 0) ? 0 : sqrt(q);",
        relative,
    );
    let scores =
        format!("{mean} EACH q += (a[i] - s) * (a[i] - s); EACH out[i] = q > 0 ? (a[i] - s) / sqrt(q) : PICK(9, 0);");
    add("sensitive", array, &scores, ", tolerance = { abs = 1e-4 }");
    let logarithm = "EACH out[i] = a[i] == 0 ? -INFINITY : log(PICK(fmax(fabs(a[i]), 1e-38), fabs(a[i])));";
    add("logarithm", array, logarithm, relative);

    let right = project.run("test");
    right.check(0, &[]);
    for testset in ["cancels", "underflows", "sensitive"] {
        let warns = |line: &str| line.contains("but not grossly wrong") && line.contains(testset);
        assert!(right.stdout.lines().any(warns), "{testset}: {}", right.text);
    }
    let wrong = with_bug(&project, "test --format json");
    for testset in ["cancels", "underflows", "sensitive", "logarithm"] {
        assert!(first_finding(&wrong, testset)["corner"].is_object(), "{testset}");
    }
    assert_eq!(first_finding(&wrong, "cancels")["actual"], "NaN");
    project.write("crosscheck.toml", "corners = 'strict'");
    project.run("test").check(1, &["not ok cancels", "not ok underflows", "not ok sensitive", "ok logarithm"]);
}

#[test]
fn integers_bits_and_exact_bounds_have_no_allowance() {
    let project = Project::new();
    let off_by_two = kernel("int k(const int16_t *a, int n)", "return 100000 + PICK(2, 1) * (a[0] == a[1]);");
    let tolerant = Kernel { reference: Some("return 100000;"), check: ", tolerance = { abs = 1 }", ..off_by_two };
    tolerant.add_to(&project, "integer");
    let body = "float s = 0; EACH s += a[i]; return PICK(s == n, 0) ? s * 1.0001f : s;";
    let sum = || kernel("float k(const float *a, int n)", body);
    sum().add_to(&project, "bits");
    let keys = "reference = { exact = 'sum', inputs = ['a'] }".to_owned();
    Kernel { keys, check: ", tolerance = { rel = 1e-6 }", ..sum() }.add_to(&project, "exact");
    assert!(!project.run("test").check(0, &[]).text.contains("warning"));
    with_bug(&project, "test").check(1, &["not ok integer", "not ok bits", "not ok exact"]);
}

#[test]
fn a_quiet_signal_may_have_the_noise_of_the_seeded_one() {
    let body = "EACH out[i] = PICK(a[0] == 0 && a[1] == 0 && a[2] == 0, 0) ? 999 : a[i] | 1;";
    let noisy = kernel("void k(const int16_t *a, int16_t *out, int n)", body);
    let project =
        Kernel { reference: Some("EACH out[i] = a[i];"), check: ", tolerance = { snr_db = 60 }", ..noisy }.project();
    assert!(!project.run("test").check(0, &[]).text.contains("warning"));
    with_bug(&project, "test").check(1, &["signal-to-noise", "(corner `zero`)"]);
    project.write("crosscheck.toml", "corners = 'strict'");
    project.run("test").check(1, &["signal-to-noise"]);
}

#[test]
fn a_fault_of_the_kernel_fails_and_a_fault_of_the_reference_warns() {
    let signature = "int k(const int16_t *a, int n)";
    let is_flat = "if (a[0] == 0 && a[1] == 0 && a[2] == 0)";
    let project = Project::new();
    let traps = format!("{is_flat} __builtin_trap(); return 0;");
    let hangs = format!("{is_flat} for (;;) __asm__(\"\"); return 0;");
    Kernel { reference: Some("return 0;"), ..kernel(signature, &traps) }.add_to(&project, "traps");
    Kernel { reference: Some("return 0;"), ..kernel(signature, &hangs) }.add_to(&project, "hangs");
    Kernel { reference: Some(&traps), ..kernel(signature, "return 0;") }.add_to(&project, "reference");
    let run = project.test("--timeout 2 --set len=6");
    assert_eq!(run.statuses(""), "timed_out passed crashed");
    assert_eq!(first_finding(&run, "hangs")["corner"]["with"], "a = all 0");
    run.check(1, &["the reference has failed in", "reference:riscy:k:len=6 with a = all 0 (corner `zero`)"]);
}

#[test]
fn slow_corner_runs_are_cut_short_with_a_warning() {
    let keys = "reference = { python = '../model.py' }".to_owned();
    let project = Kernel { keys, ..kernel("int k(const int16_t *a, const int16_t *b, int n)", "return 0;") }.project();
    project.write("model.py", "import time\ndef compute_result(result):\n    time.sleep(0.2)\n    return 0");
    project.run("test --set len=6 --timeout 3").check(0, &["--timeout has cut the corner runs of 1 case short"]);
}

#[test]
fn every_register_that_carries_no_argument_is_poisoned() {
    let integers = "t0 t1 t2 t3 t4 t5 t6 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 a2 a3 a4 a5 a6 a7".split(' ');
    let numbered =
        |kind: &'static str, numbers: std::ops::Range<u32>| numbers.map(move |number| format!("{kind}{number}"));
    let floats = numbered("ft", 0..12).chain(numbered("fs", 0..12)).chain(numbered("fa", 1..8));
    let mut reads: Vec<String> = integers.map(|name| format!("mv a0, {name}")).collect();
    reads.extend(floats.map(|name| format!("fmv.x.w a0, {name}")));
    // The kernel gives the register that `which` chooses, without the bits that differ between kinds of poison.
    let mut source =
        ".option norvc\n.globl k\nk: slli a0, a0, 3\n1: auipc a1, 0\nadd a1, a1, a0\njr 12(a1)\n".to_owned();
    source += &reads.iter().map(|read| format!("{read}\nj 2f\n")).collect::<String>();
    source += "2: srli a0, a0, 28\nsnez a0, a0\nret\n";
    let project = Project::new();
    project.write("k.S", source);
    project.write("ref.c", "int ref(int which, float unused) { return 1; }");
    let args = "[{ name = 'which', kind = 'scalar', type = 'int', value = 'which' }, { name = 'x', kind = 'scalar', type = 'float' }]";
    let sweep = format!("sweep = {{ which = {{ from = 0, to = {} }} }}", reads.len() - 1);
    let testset =
        format!("function = 'k'\nsources = ['k.S']\n{BY_C}\n{sweep}\nargs = {args}\nreturns = {{ type = 'int' }}");
    project.write("testset.toml", testset);
    project.run("test").check(0, &["56 passed"]);
}

#[test]
fn poison_shows_what_a_kernel_was_not_given() {
    let project = Project::new();
    let add = |folder: &str, signature: &str, body: &str, reference: &str| {
        Kernel { reference: Some(reference), ..kernel(signature, body) }.add_to(&project, folder);
    };
    let stale = "float stale; __asm__ volatile(\"fmv.s %0, ft11\" : \"=f\"(stale));";
    let number = "float k(const float *a, int n)";
    add("added", number, &format!("{stale} return a[0] + PICK(stale, 0);"), "return a[0];");
    add("times_zero", number, &format!("{stale} return a[0] + 0 * PICK(stale, 0);"), "return a[0];");
    add("minimum", number, &format!("{stale} return fminf(a[0], PICK(stale, 9));"), "return a[0];");
    let copy = "EACH out[i] = a[i];";
    add("output", "void k(const float *a, float *out, int n)", "EACH out[i] = a[i] + 0 * PICK(out[i], 0);", copy);
    let body = "EACH out[i] = a[i] + 0 * PICK(work[i], 0);";
    add("scratch", "void k(const float *a, float *work, float *out, int n)", body, copy);
    project.run("test").check(0, &[]);
    project.run("test --sanitizer all").check(0, &[]);
    let run = with_bug(&project, "test --format json");
    let corners = ["added", "times_zero", "minimum", "output", "scratch"]
        .map(|testset| first_finding(&run, testset)["corner"]["name"].as_str().unwrap_or("seeded").to_owned());
    assert_eq!(corners, ["seeded", "nan", "junk", "nan", "nan"]);

    with_bug(&project, "debug times_zero:riscy:k:len=19").check(1, &["(corner `nan`)"]);
    Outcome::of(&mut project.program("target/crosscheck/qemu/debug/run.sh")).check(1, &["got nan"]);
}

/// The last core of a team looks for the mark that it has left in a register in the case before.
pub fn a_team_finds_no_register_of_an_earlier_case(flags: &str) {
    let source = r#"#include <crosscheck.h>
        static void member(void *is_marked) {
            int found;
            if (xc_core_id() != 2) return;
            __asm__ volatile("mv %0, t6\n li t6, 1234" : "=r"(found) : : "t6");
            *(int *)is_marked = found == 1234;
        }
        int k(int n) { static int is_marked; xc_team_fork(3, member, &is_marked); return is_marked; }"#;
    let project = kernel("int k(int n)", "return 0;").project();
    project.write("k/k.c", source);
    project.run(&format!("test {flags}")).check(0, &["3 passed"]);
}

#[test]
fn no_register_of_a_team_outlasts_its_case() {
    a_team_finds_no_register_of_an_earlier_case("");
}

#[test]
fn a_call_must_leave_the_rounding_mode_as_it_was() {
    let body = "int old = fegetround(); fesetround(FE_DOWNWARD); if (PICK(n != 6, 1)) fesetround(old); return 0;";
    let project = kernel("int k(int n)", body).project();
    for platform in ["qemu", "host"] {
        project.run(&format!("test --platform {platform}")).check(0, &[]);
        let run = with_bug(&project, &format!("test --platform {platform} --no-corners --format json"));
        assert_eq!(run.statuses(""), "failed passed passed");
        let finding = run.finds("len=6", "rounding_mode", "from 0 (to nearest) to 2 (down)");
        assert_eq!(finding["source"], project.line_of("k/k.c", "int k("));
    }
    with_bug(&project, "debug k:riscy:k:len=6").check(1, &[]);
    Outcome::of(&mut project.program("target/crosscheck/qemu/debug/run.sh")).check(1, &["changed the rounding mode"]);
    // The mode that a setup has chosen is the one to keep.
    project.edit("k/testset.toml", "sweep", "setup = \"#include <fenv.h>\\nfesetround(FE_UPWARD);\"\nsweep");
    project.run("test").check(0, &[]);
    with_bug(&project, "test").check(1, &["from 3 (up) to 2 (down)"]);
}

#[test]
fn a_mismatch_shows_the_inputs_of_its_first_wrong_element() {
    let project = Project::new();
    project.write(
        "k.c",
        "void k(const int *a, const int *b, int *c) { for (int i = 0; i < 4; i++) c[i] = i == 0 ? 13 : 0; }",
    );
    let testset = "function = 'k'\nsources = ['k.c']
        reference = { exact = 'matmul', inputs = ['a', 'b'], shape = [2, 3, 2] }
        args = [{ name = 'a', kind = 'input', type = 'int', len = 6, value = 'i + 1' },
                { name = 'b', kind = 'input', type = 'int', len = 6, value = [0, 1, 2, 3, 3, 5] },
                { name = 'c', kind = 'output', type = 'int', len = 4 }]";
    project.write("testset.toml", testset);
    project.run("test").check(1, &["inputs: a[0, 1, 2] = [1, 2, 3], b[1, 3, 5] = [1, 3, 5]"]);
}
