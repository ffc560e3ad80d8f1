//! Golden vectors and oracles.

use crate::support::Project;

const EXAMPLE: &str = r#"{ "op": "matmul", "dtype": "float32",
  "A": { "shape": [1, 3], "bits": ["3dcccccd", "3e4ccccd", "3e99999a"] },
  "B": { "shape": [3, 1], "bits": ["3f800000", "40400000", "40e00000"] },
  "reference": ["40333334"], "low": ["40333332"], "high": ["40333336"],
  "may_be": { "+inf": [false], "-inf": [false], "nan": [false] } }"#;

fn example() -> Project {
    let project = Project::new();
    project.write("golden.json", EXAMPLE);
    project.write(
        "dot.c",
        "void dot(const float *a, const float *b, int n, float *c) { *c = 0; while (n--) *c += *a++ * *b++;
         *c += CONFIG_OFF * 0x1p-22f; }",
    );
    project.write(
        "testset.toml",
        "function = 'dot'\nsources = ['dot.c']\nreference = { vectors = 'golden.json' }\nargs = [
            { name = 'A', kind = 'input', type = 'float', len = 'A.shape[0] * A.shape[1]' },
            { name = 'B', kind = 'input', type = 'float', len = 'B.shape[0]' },
            { name = 'n', kind = 'scalar', type = 'int', value = 'A.shape[1]' },
            { name = 'C', kind = 'output', type = 'float' }]",
    );
    project
}

#[test]
fn exactrefs_form_reads_unchanged() {
    let project = example();
    project.run("test --config off=0").check(0, &["1 passed"]);
    project.run("test --config off=6").check(1, &["dot:vector=0", "ulp outside [2.7999997, 2.8000007]"]);
    project.write("golden.json", format!("\u{feff}[{EXAMPLE},\r\n{}]", EXAMPLE.replace("3dcccccd", "3DCCCCCD")));
    project.run("test --config off=0").check(0, &["2 passed"]);
}

#[test]
fn a_bad_vector_is_named_with_its_field() {
    let project = example();
    for (from, to, words) in [
        ("\"3dcccccd\", ", "", "`A.bits` has 2 elements, and 3 are needed"),
        ("40400000", "4040zz00", "`B.bits[1]` is \"4040zz00\""),
        ("40333332", "40333339", "`low[0]` is above `high[0]`"),
        ("float32", "int32", "`A` has the dtype int32, and the testset has float32"),
        ("\"nan\": [false]", "\"nan\": [0]", "`may_be.nan[0]`"),
        ("\"high\"", "\"hi\"", "missing field `high`"),
    ] {
        project.write("golden.json", format!("[{EXAMPLE}, {}]", EXAMPLE.replace(from, to)));
        project.run("list").check(1, &["golden.json, vector 1: ", words, "testset.toml:3"]);
    }
}

/// Exports every testset, and makes each read its vectors back.
fn through_vectors(project: &Project, flags: &str) {
    project.run(&format!("vectors export --out golden {flags}")).check(0, &[]);
    for file in walkdir::WalkDir::new(project.path("")).into_iter().flatten() {
        if file.file_name().to_string_lossy().ends_with("testset.toml") {
            let mut testset: toml_edit::DocumentMut = std::fs::read_to_string(file.path()).unwrap().parse().unwrap();
            testset.remove("reference");
            let reference =
                format!("reference.vectors = '{}/{{{{ function }}}}.json'", project.path("golden").display());
            std::fs::write(file.path(), format!("{reference}\n{testset}")).unwrap();
        }
    }
}

#[test]
fn the_samples_survive_the_trip_through_vectors() {
    let project = Project::samples();
    for kind in ["isa", "interleave"] {
        std::fs::remove_dir_all(project.path("testsets").join(kind)).unwrap();
    }
    let count = project.run("list").stdout.lines().count();
    through_vectors(&project, "");
    project.run("test --seed 9").check(0, &[&format!(": {count} passed")]);
}

#[test]
fn exported_vectors_give_the_same_verdicts() {
    for (fixture, flags) in [("floats", ""), ("arguments", ""), ("arguments", "--config wrong=1")] {
        let project = Project::fixture(fixture);
        let before = project.test(flags).statuses("");
        through_vectors(&project, "");
        assert_eq!(project.test(flags).statuses(""), before, "{fixture}");
    }
}

#[test]
fn an_oracle_catches_what_differs_between_host_and_target() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "trials = 3\nuse_l1 = true\nops =");
    project.run("test --oracle host --oracle qemu-gdb").check(0, &["15 passed"]);
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (sizeof(long) > 4 && a[len] % 2 && len == 2)");
    project.run("test").check(0, &[]);
    let run = project.test("--oracle host");
    let failed = run.check(1, &["against the oracle riscy on host", "--oracle host --case"]).cases("len=");
    let failed = failed.iter().find(|case| case["status"] == "failed").unwrap();
    let alone = project.test(&format!("--oracle host --case {}", failed["id"]));
    assert_eq!(alone.cases("")[0]["findings"], failed["findings"]);
    assert_eq!(project.test("--oracle qemu").check(4, &[]).cases("")[0]["skip"]["reason"], "own_oracle");
}

#[test]
fn another_platform_or_device_can_be_the_reference() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "\"output\",", "\"output\", alias = 'a',");
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (CONFIG_WRONG && len == 2 && OTHER)");
    project.write(
        "neg/kernel.c",
        format!(
            "#ifdef __riscv_flen\n#define OTHER 0\n#else\n#define OTHER 1\n#endif\n{}",
            project.read("neg/kernel.c")
        ),
    );
    let mut reference = "c = \"expected\", sources = [\"reference.c\"]";
    for next in ["platform = 'host'", "device = 'ibex'"] {
        project.edit("neg/testset.toml", std::mem::replace(&mut reference, next), next);
        project.run("test --config wrong=0").check(0, &["5 passed"]);
        assert_eq!(project.test("--config wrong=1").statuses(""), "passed passed failed failed failed");
    }
    project.run("test --config wrong=0 --platform qemu-gdb -j 1").check(0, &["5 passed"]);
    project.edit("neg/kernel.c", "{ while", "{ if (OTHER) out[len] = 0; while");
    project.test("--config wrong=0").finds("", "reference", "the oracle ibex on qemu is at fault");
    // The results of an oracle that has left its buffers do not count against the kernel.
    assert_eq!(project.test("--config wrong=1").statuses(""), ["error"; 5].join(" "));
}

#[test]
fn an_oracle_that_is_named_twice_gives_each_finding_once() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "c = \"expected\", sources = [\"reference.c\"]", "platform = 'host'");
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (sizeof(long) == 4)");
    let run = project.test("--oracle host --oracle host");
    let failed = run.cases("").last().unwrap()["findings"].clone();
    assert_eq!(failed.as_array().unwrap().len(), 1, "{failed}");
    run.finds("", "mismatch", "against the oracle riscy on host");
}

#[test]
fn floats_agree_with_an_oracle_inside_the_exact_interval() {
    // The target fuses its multiplies and adds, and the host does not.
    Project::samples().run("test testsets/dsp/mat_mul -f f32 --oracle host").check(0, &[]);
}

#[test]
fn a_matrix_product_keeps_its_shapes() {
    let project = Project::new();
    let testset = "function = 'product'
reference = { exact = 'matmul', inputs = ['a', 'b'], shape = [2, 3, 4] }
args = [{ name = 'a', kind = 'input', type = 'float', len = 6 }, { name = 'b', kind = 'input', type = 'float', len = 12 },
        { name = 'c', kind = 'output', type = 'float', len = 8 }]";
    let shapes = |testset: &str| {
        project.write("testset.toml", testset);
        project.run("vectors export --out out").check(0, &[]);
        let file: serde_json::Value = serde_json::from_str(&project.read("out/product.json")).unwrap();
        ["inputs/a", "inputs/b", "outputs/c"]
            .map(|name| file.pointer(&format!("/vectors/0/{name}/shape")).unwrap().to_string())
    };
    assert_eq!(shapes(&testset.replace("4] }", "4], transpose_b = true }\ncalls = 5")), ["[2,3]", "[4,3]", "[5,2,4]"]);
    assert_eq!(shapes(testset), ["[2,3]", "[3,4]", "[2,4]"]);
    project.write(
        "k.c",
        "void product(float *a, float *b, float *c) { for (int k = 0; k < 8; k++)
        c[k] = a[k / 4 * 3] * b[k % 4] + a[k / 4 * 3 + 1] * b[4 + k % 4] + a[k / 4 * 3 + 2] * b[8 + k % 4]; }",
    );
    project.edit(
        "testset.toml",
        "exact = 'matmul', inputs = ['a', 'b'], shape = [2, 3, 4] }",
        "vectors = 'out/product.json' }\nsources = ['k.c']",
    );
    project.edit("testset.toml", "len = 8", "len = 'a.shape[0] * b.shape[1]'");
    project.run("test").check(0, &["1 passed"]);
}
