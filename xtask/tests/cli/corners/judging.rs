//! When a corner run fails its case, and when it only warns.

use super::{Kernel, first_finding, kernel, with_bug};
use crate::support::{Outcome, Project};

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
        let warns = |line: &str| line.contains("beyond its tolerance") && line.contains(testset);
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
fn an_output_that_is_added_to_keeps_its_tolerance() {
    let body = "EACH out[i] += gain * a[i] * PICK(a[i] == 0.5f ? 2 : 1, 1);";
    let check = ", value = 0, tolerance = { abs = 1e-6 }";
    let project = Kernel { check, ..kernel("void k(const float *a, float gain, float *out, int n)", body) }.project();
    assert!(!project.run("test").check(0, &[]).text.contains("warning"));
    with_bug(&project, "test").check(1, &["allowed at a corner"]);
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
fn a_reference_that_hangs_on_corners_is_waited_for_once() {
    let hangs = "while (a[0] == a[1] && a[1] == a[2]) __asm__(\"\"); return 0;";
    let project = Kernel { reference: Some(hangs), ..kernel("int k(const int16_t *a, int n)", "return 0;") }.project();
    project.run("test --set len=6 --timeout 3").check(0, &["the reference has failed in 1 corner run,", "has cut"]);
}

#[test]
fn a_sanitizers_note_from_many_corner_runs_is_listed_once() {
    let body = "volatile int sum = PICK(a[0] == a[1], 0) ? INT32_MAX : 0; sum = sum + n; return 0;";
    let project = kernel("int k(const int16_t *a, int n)", body).project();
    let test = "test --set len=6 --format json --sanitizer operation --sanitizer-reporting report-only";
    let notes = |run: Outcome| run.check(0, &[]).cases("")[0]["findings"].as_array().unwrap().clone();
    assert!(notes(project.run(test)).is_empty());
    let [note] = &notes(with_bug(&project, test))[..] else { panic!("there is not just one note") };
    assert_eq!(note["corner"]["name"], "least");
}

#[test]
fn slow_corner_runs_are_cut_short_with_a_warning() {
    let keys = "reference = { python = '../model.py' }".to_owned();
    let project = Kernel { keys, ..kernel("int k(const int16_t *a, const int16_t *b, int n)", "return 0;") }.project();
    project.write("model.py", "import time\ndef compute_result(result):\n    time.sleep(0.2)\n    return 0");
    project.run("test --set len=6 --timeout 3").check(0, &["--timeout has cut the corner runs of 1 case short"]);
}
