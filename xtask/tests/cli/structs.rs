//! Structs as arguments and as results, with their initialisers and the statuses beside them.

use crate::support::{Outcome, Project};

/// The fixture, with a copy of the right source as the C references.
pub fn library() -> Project {
    let project = Project::fixture("structs");
    let names = ["apply", "describe", "accumulate", "fir_run"];
    let renames: String = names.map(|name| format!("#define {name} right_{name}\n")).concat();
    let hidden: String = ["mat_mul", "cdot", "cscale", "fir_init", "counter_new", "counter_next", "work"]
        .map(|name| format!("#define {name} unused_{name}\n"))
        .concat();
    project.write("right.c", renames + &hidden + &project.read("lib.c"));
    project
}

/// Runs one testset on the library with one fault in it.
fn with_fault(project: &Project, testset: &str, from: &str, to: &str, flags: &str) -> Outcome {
    let right = project.read("lib.c");
    project.edit("lib.c", from, to);
    let outcome = project.test(&format!("{testset}.testset.toml {flags}"));
    project.write("lib.c", right);
    outcome
}

#[test]
fn right_kernels_pass_on_both_layouts_and_under_the_sanitizers() {
    let project = library();
    let run = project.run("test");
    assert!(!run.check(0, &["16 passed"]).text.contains("warning"), "{}", run.text);
    project.run("test --sanitizer access,value,abi").check(0, &["16 passed"]);
    project.run("test --platform host").check(0, &["15 passed"]);
    project.run("check --untested").check(0, &["0 of 11 functions"]);
    project.run("fuzz --runs 1500 -f 'mat_mul|apply|describe|counter'").check(0, &[]);
}

/// One fault for each way in which a struct travels: behind a pointer, by value, and as a result.
pub fn wrong_kernels_fail(project: &Project) {
    project.run("test").check(0, &["16 passed"]);
    for (testset, from, to, words) in [
        ("mat_mul", "sum = a->tag", "sum = !a->tag", "c.data: 4 of 4 elements differ"),
        ("cscale", "x.im * by", "x.re * by", "return.im: expected"),
    ] {
        with_fault(project, testset, from, to, "").finds(testset, "mismatch", words);
    }
}

#[test]
fn a_wrong_field_is_named() {
    let project = library();
    let finds = |testset: &str, from: &str, to: &str, kind: &str, words: &str| {
        with_fault(&project, testset, from, to, "").finds(testset, kind, words);
    };
    finds("mat_mul", "sum = a->tag", "sum = !a->tag", "mismatch", "c.data: 4 of 4 elements differ");
    finds(
        "mat_mul",
        "    return LIB_OK;\n}\n\ncomplex_f cdot",
        "c->cols++; return 0; }\ncomplex_f cdot",
        "input_modified",
        "c.cols: this field was changed",
    );
    finds("mat_mul", "k] = sum;", "k + 1] = sum;", "guard", "c.data: a write past its 4 elements");
    finds("cdot", "- a[i].im * b[i].re", "+ a[i].im * b[i].re", "mismatch", "return.im: ");
    finds("cscale", "x.im * by", "x.re * by", "mismatch", "return.im: expected");
    finds("apply", ">> p.shift", ">> 1", "mismatch", "out: ");
    finds("describe", "x[0], x[n - 1]", "x[0], x[1]", "mismatch", "stats.ends: 1 of 2 elements differs");
    finds("describe", "stats->count++", "stats->count += 2", "mismatch", "stats.count: expected 3, got 6");
    finds("accumulate", "stats->count++", "stats->count = 11 + i", "mismatch", "expected 18, got 14, off by 4");
    finds("fir", "f->at = (f->at + 1) % f->taps;", "f->history[f->taps] = 0;", "guard", "f.history: a write past");
    finds("counter", "value += step", "value", "mismatch", "return: expected 7, got 5");
    finds("work", "j->in[i] / 2", "j->in[i] / sizeof(long)", "mismatch", "arguments.out: ");
    with_fault(&project, "accumulate", "mean += x[i]", "mean = 0", "").check(0, &[]);
    with_fault(
        &project,
        "mat_mul",
        "sum = a->tag",
        "sum = a->data[a->rows * a->cols] ? a->tag : 0",
        "--sanitizer access",
    )
    .finds("mat_mul", "access", "a.data");
}

#[test]
fn a_status_is_checked_by_its_name_and_an_error_needs_no_reference() {
    let project = library();
    let run = with_fault(&project, "mat_mul", "return LIB_BAD_SHAPE", "return LIB_BAD_SIZE", "");
    run.finds("n_of_b=5", "mismatch", "return: expected LIB_BAD_SHAPE, got LIB_BAD_SIZE");
    assert_eq!(run.statuses("n_of_b=2"), "passed passed");
    with_fault(&project, "mat_mul", "return LIB_BAD_SHAPE", "return c->data[1] = LIB_BAD_SHAPE", "").finds(
        "n_of_b=5",
        "input_modified",
        "c.data: a call that must fail has written c.data[1]",
    );
    with_fault(&project, "mat_mul", "    return LIB_OK;\n}\n\ncomplex_f cdot", "return 7; }\ncomplex_f cdot", "")
        .finds("n_of_b=2", "mismatch", "return: expected LIB_OK, got 7");

    // A C reference that does not look at the shapes is never given wrong ones.
    project.write(
        "plain.c",
        project.read("right.c").replace("unused_mat_mul", "plain").replace("return LIB_BAD_SHAPE", "abort()"),
    );
    let reference = "reference = { c = 'plain', sources = ['plain.c'] } #";
    project.edit("mat_mul.testset.toml", "reference =", reference);
    project.test("mat_mul.testset.toml --oracle host").check(0, &["4 passed"]);
}

#[test]
fn an_initialiser_that_fails_fails_its_case() {
    let project = library();
    project.test("fir.testset.toml --set taps=17").finds("taps=17", "reference", "an initialiser has returned -4");
    with_fault(&project, "counter", "start < 100", "start < 5", "").finds(
        "start=5",
        "mismatch",
        "h: its initialiser counter_new gave a null pointer",
    );
    project.edit("fir.testset.toml", "reference =", "reference = 'none' #");
    project.test("fir.testset.toml --set taps=17").finds(
        "taps=17",
        "mismatch",
        "f: its initialiser fir_init returned -4, and not 0",
    );
}

#[test]
fn golden_vectors_and_reproducers_have_the_fields() {
    let project = library();
    project.run("vectors export describe.testset.toml mat_mul.testset.toml --out golden").check(0, &[]);
    assert!(project.read("golden/describe.json").contains("\"stats.count\""));
    for name in ["describe", "mat_mul"] {
        project.edit(
            &format!("{name}.testset.toml"),
            "reference =",
            "reference = { vectors = 'golden/{{ function }}.json' } #",
        );
    }
    project.test("-f 'describe|mat_mul'").check(0, &["5 passed"]);
    with_fault(&project, "describe", "stats->count++", "stats->count += 2", "").finds(
        "describe",
        "mismatch",
        "stats.count",
    );

    for (id, from, to) in [
        ("cdot:riscy:cdot:n=5", "- a[i].im * b[i].re", "+ a[i].im * b[i].re"),
        ("fir:riscy:fir_run:taps=4", "out[i] = 0;", "out[i] = 1;"),
        ("describe:riscy:describe:vector=0", "x[0], x[n - 1]", "x[0], x[1]"),
    ] {
        project.edit("lib.c", from, to);
        project.run(&format!("debug {id} --out found")).check(1, &[]);
        let script = walkdir::WalkDir::new(project.path("found"))
            .into_iter()
            .flatten()
            .find(|file| file.file_name() == "run.sh");
        let reproduce = || Outcome::of(project.program("sh").arg(script.as_ref().unwrap().path()));
        reproduce().check(1, &["FAILED"]);
        project.edit("lib.c", to, from);
        reproduce().check(0, &["passed"]);
        std::fs::remove_dir_all(project.path("found")).unwrap();
    }
}

#[test]
fn a_mistake_in_a_struct_points_into_the_testset() {
    for (testset, from, to, words) in [
        ("mat_mul", "rows = \"m\", cols = \"n\"", "rows = \"m\", colls = \"n\"", "matrix has no field `colls`"),
        ("mat_mul", "cols = \"n\"", "cols = 70000", "70000 does not fit uint16_t"),
        (
            "mat_mul",
            "{ kind = \"output\", len = \"m * o\" }",
            "5",
            "`c.data` is a number here, and `int32_t *data` in the header",
        ),
        ("mat_mul", "kind = \"output\",", "kind = \"output\", type = \"float\",", "`c.data` is an array of float here"),
        ("mat_mul", "\"LIB_OK\"", "\"LIB_OKK\"", "did you mean `LIB_OK`?"),
        ("mat_mul", "name = \"a\"", "name = \"a\"\nrole = \"output\"", "`const matrix *`, which it cannot change"),
        ("mat_mul", "name = \"c\"", "name = \"c\"\ntolerance = { abs = 1 }", "the numbers of `c` are not compared"),
        ("apply", "[3, -2, 5]", "[3, -2]", "this list has 2 values, but the length is 3"),
        ("apply", "low = -100", "lo = -100", "has no field `lo`"),
        ("fir", "\"fir_init\"", "\"fir_iniit\"", "did you mean `fir_init`?"),
        ("fir", "\"fir_init\"", "\"counter_new\"", "neither fills nor returns a fir"),
        ("fir", "coeffs =", "coefs =", "fir_init has no other parameter `coefs`"),
        ("fir", "init = \"fir_init\"", "", "`status` has no meaning without `init`"),
        (
            "counter",
            ", init = \"counter_new\", params = { start = \"start\" }",
            "",
            "do not show the fields of struct counter",
        ),
        ("work", "type = \"job\"", "", "name the struct in `type`"),
        ("work", "\"job\"", "\"jobb\"", "no header declares a struct `jobb`"),
    ] {
        let project = library();
        let file = format!("{testset}.testset.toml");
        project.edit(&file, from, to);
        project.run(&format!("list {file}")).check(1, &[words, &format!("{file}:")]);
    }
}

#[test]
fn a_union_of_views_is_compared_whole_and_any_other_union_is_not() {
    let project = Project::new();
    let header = "typedef union { struct { float x, y, z; }; float raw[3]; } vector;
typedef struct { int tag; union { short small[2]; int large[2]; } as; } tagged;
vector turn(vector v);
tagged wrap(int x);";
    project.write("k.h", header);
    let code = "#include \"k.h\"
vector turn(vector v) { return (vector){ .x = v.y, .y = v.z, .z = v.x }; }
tagged wrap(int x) { return (tagged){ x, { .large = { 0, sizeof(long) } } }; }";
    project.write("k.c", code);
    let shared = "sources = ['k.c']\nheaders = ['k.h']\nreference = { platform = 'host' }\nreturns = {}";
    let view = "{ name = 'v', kind = 'struct', fields = { x = 1, y = 2, z = 3 } }";
    project.write("turn.testset.toml", format!("function = 'turn'\n{shared}\nargs = [{view}]"));
    let number = "{ name = 'x', kind = 'scalar', value = 5 }";
    project.write("wrap.testset.toml", format!("function = 'wrap'\n{shared}\nargs = [{number}]"));
    project.test("").check(0, &["2 passed"]);
    project.edit("k.c", ".z = v.x", ".z = v.x + sizeof(long)");
    project.test("").finds("turn", "mismatch", "return.raw: 1 of 3 elements");
}
