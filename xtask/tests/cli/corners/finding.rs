//! What corner runs find, how they are chosen, and how a failure is shown and repeated.

use serde_json::Value;

use super::{BY_C, Kernel, finds_the_product_that_overflows, first_finding, kernel, q15_product, with_bug};
use crate::support::{Outcome, Project};

#[test]
fn each_corner_by_itself_catches_a_kernel() {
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
        ("silence", one, all("(a[i] == 0) == (i >= 6 && i < 12) && n == 19")),
        ("step", one, all("a[i] == (i < n / 2 ? 32767 : -32768)")),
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
fn corners_reach_a_silent_call_a_fixed_threshold_and_each_length_of_a_tail() {
    let project = Project::new();
    let delays = "static int last; int sum = 0; EACH sum |= a[i]; int before = last; if (PICK(sum, 1)) last = sum; return before;";
    Kernel { keys: format!("{BY_C}\ncalls = 3"), ..kernel("int k(const int16_t *a, int n)", delays) }
        .add_to(&project, "call");
    project.edit("call/testset.toml", "'input',", "'input', per_call = true,");
    let counts = "int count = 0; EACH count += PICK(a[i] > limit, a[i] >= limit); return count;";
    kernel("int k(const int16_t *a, int16_t limit, int n)", counts).add_to(&project, "threshold");
    project.edit("threshold/testset.toml", "kind = 'scalar' }", "kind = 'scalar', value = -12345 }");
    let adds = "int sum = 0; EACH sum += a[i]; return PICK(n % 4 == 2 && sum == -32768 * n, 0);";
    kernel("int k(const int16_t *a, int n)", adds).add_to(&project, "tail");
    project.edit("tail/testset.toml", "[6, 12, 19]", "[16, 17, 18, 19, 64]");
    project.run("test").check(0, &[]);
    with_bug(&project, "test --no-corners").check(0, &[]);
    with_bug(&project, "test")
        .check(1, &["a = random, but all 0 in call 2", "not ok threshold", "FAIL tail:riscy:k:len=18"]);
}

#[test]
fn a_failure_names_its_corner_everywhere_and_comes_again() {
    let project = q15_product().project();
    let corner = "with a = all -32768, b = all -32768 (corner `least`)";
    let run = with_bug(&project, "test --seed 3 --skip-corner tiny --corner-runs 9");
    run.check(1, &[corner, "inputs: a[1] = -32768, b[1] = -32768", "3 corner runs in 3 cases"]);
    assert!(project.read("target/crosscheck/qemu/junit.xml").contains(&format!("(allowed: 0); {corner}\"")));
    let again = run.stdout.lines().find_map(|line| line.strip_prefix("  again: TFLAGS=-DBUG crosscheck ")).unwrap();
    assert_eq!(again, "test --seed 3 --skip-corner tiny --corner-runs 9 --case k:riscy:k:len=6");
    with_bug(&project, again).check(1, &[corner]);
    project.run("test --rerun-failed").check(1, &[corner, "3 failed", "--corner-runs 9"]);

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
    assert_eq!((with.statuses("").as_str(), without.code), ("failed failed failed", 0));
    assert!(!without.text.contains("corner run"));
    for (with, without) in with.cases("").iter().zip(without.cases("")) {
        for key in ["id", "counters", "stack_bytes", "margins", "bench"] {
            assert_eq!(with[key], without[key]);
        }
    }
    assert_eq!(project.read("with/bench.csv"), project.read("without/bench.csv"));
    with_bug(&project, "test --write-known-failures").check(1, &[]);
    with_bug(&project, "test").check(0, &["3 known"]);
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
