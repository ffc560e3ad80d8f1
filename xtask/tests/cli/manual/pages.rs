//! One test for the README, and one for each reference page that has code.

use serde_json::Value;

use super::page::Page;
use crate::support::{KERNEL, Outcome, Project, Running, eventually, repository};

const SETTINGS: &str = "crosscheck.toml";

fn repository_file(name: &str) -> String {
    std::fs::read_to_string(repository().join(name)).unwrap()
}

/// [`Project::simple`], with its function under another name.
fn simple_project_for(function: &str) -> Project {
    let project = Project::simple();
    project.edit("neg/testset.toml", "negate", function);
    project.edit("neg/kernel.c", "negate", function);
    project
}

#[test]
fn readme() {
    let mut page = Page::open("README.md", Project::simple());
    page.project.script("tools/test", "");
    page.shell("install", &["5 passed"]);
    page.save(&["add/add.c", "add/testset.toml"]);
    page.console("add-fails", &[1]);
}

#[test]
fn getting_started() {
    let mut page = Page::open("docs/getting-started.md", Project::bare());
    for folder in ["src", "include"] {
        page.project.copy_in(&repository().join("testsets/dsp").join(folder), folder);
    }
    page.shell("install", &[]);
    page.console("draft", &[0, 0, 0, 0]);
    page.shell("untested", &["dsp_conv_i8"]);

    let watch_line = page.take("watch");
    let watch = Running::start(page.command(&format!("exec {} --port 0", watch_line.trim())));
    eventually(|| watch.get("/", "localhost").contains(r#""passed":160"#));

    page.shell("editors", &[]);
    assert!(repository_file("xtask/src/main.rs").ends_with(&page.take("plain-xtask")));
    assert_eq!(page.take("xtask-with-reference"), repository_file("examples/plugin/xtask/src/main.rs"));
}

#[test]
fn ci() {
    let mut page = Page::open("docs/ci.md", Project::simple());
    page.console("shards", &[0, 0, 0, 0]);
    page.console("github", &[0, 0]);

    std::fs::remove_dir_all(page.project.path("shards")).unwrap();
    page.save(&["shard.sbatch"]);
    let job_array = r#"count=$(sed -n 's/^#SBATCH --array=1-//p' "$2")
        for id in $(seq $count); do SLURM_ARRAY_TASK_ID=$id SLURM_ARRAY_TASK_COUNT=$count sh "$2"; done"#;
    page.project.script(".bin/sbatch", job_array);
    page.shell("slurm", &["5 passed"]);
}

#[test]
fn testsets() {
    let mut page = Page::open("docs/testsets.md", Project::fixture("manual"));
    page.save(&["scale/testset.toml"]);
    page.console("scale-passes", &[0, 0]);

    let sweeps = page.project.read("head.toml") + &page.take("sweeps");
    page.project.write("sweeps/testset.toml", sweeps);
    page.project.run("test sweeps").check(0, &["30 passed"]);

    // The fixture's keys and arguments go between the block's top-level keys and its argument.
    let rest = page.project.read("fir/head.toml");
    let with_state = page.take("state").replacen("\n\n", &format!("\n{rest}"), 1);
    page.project.write("fir/testset.toml", with_state);
    page.project.run("test fir").check(0, &["1 passed"]);

    page.project.write("between/k.h", "int between(const short *x, int low, int high, int n);");
    let code = "int between(const short *x, int low, int high, int n) { return low < high && x[0] < x[n - 1]; }";
    page.project.write("between/k.c", code);
    let head = "function = 'between'\nsources = ['k.c']\nheaders = ['k.h']\nreference = 'none'\n";
    let rest = "sweep = { n = [2, 9] }\nreturns = { value = 1 }\n";
    let with_properties = [head, rest, &page.take("properties")].concat();
    page.project.write("between/testset.toml", with_properties);
    page.project.run("test between").check(0, &["2 passed"]);

    page.save_as("expected-error", "odd/testset.toml");
    page.project.run("test odd").check(0, &["1 passed"]);
}

#[test]
fn structs() {
    let mut page = Page::open("docs/structs.md", Project::new());
    page.save(&["matrix/matrix.h", "matrix/matrix.c", "matrix/testset.toml", "matrix/model.py"]);
    page.console("wrong-field", &[1]);
    page.project.edit("matrix/matrix.c", "out->rows = in->rows", "out->rows = in->cols");
    page.project.run("test").check(0, &["3 passed"]);

    page.move_to(Project::fixture("structs"));
    let fixture = page.project.read("fir.testset.toml").replace("reference =", "reference = { platform = 'host' } #");
    let parts: Vec<&str> = fixture.splitn(3, "[[args]]").collect();
    let state = page.take("initialiser").replace("FIR_OK", "LIB_OK");
    page.project.write("fir.testset.toml", format!("{}{state}[[args]]{}", parts[0], parts[2]));
    page.project.run("test fir.testset.toml").check(0, &["2 passed"]);
}

#[test]
fn drafts() {
    let mut page = Page::open("docs/drafts.md", Project::bare());
    page.save(&["lib.h", "lib.c"]);
    page.console_of_machine_code("all", &[0, 0]);
    assert_eq!(page.take("draft"), page.project.read("tests/fir_run/testset.toml"));
}

#[test]
fn references() {
    let mut page = Page::open("docs/references.md", Project::fixture("manual"));
    page.save(&["mean/mean.c", "mean/testset.toml"]);
    page.console("mean-fails", &[1]);

    let prototypes = "void encode(const int *in, int *out, int n);\nvoid decode(const int *in, int *out, int n);";
    page.project.write("trip/k.h", prototypes);
    page.project.write("trip/k.c", prototypes.replace(';', " { while (n--) out[n] = ~in[n]; }"));
    let head = "function = 'encode'\nsources = ['k.c']\nheaders = ['k.h']\nsweep = { n = [3] }\n";
    let round_trip = head.to_owned() + &page.take("round-trip");
    page.project.write("trip/testset.toml", round_trip);
    page.project.run("test trip").check(0, &["1 passed"]);

    page.save_as("vectors", "golden/dot.json");
    page.project.run("test golden").check(0, &["1 passed"]);
}

#[test]
fn settings() {
    let mut page = Page::open("docs/settings.md", Project::simple());
    let kernel = page.project.read("neg/kernel.c");
    page.project.edit("neg/testset.toml", "sources = [\"kernel.c\"]", "");
    page.project.write("src/new/kernel.c", &kernel);
    page.save_as("first", SETTINGS);
    page.project.write("include/dsp.h", "");
    std::fs::create_dir(page.project.path("tests")).unwrap();
    page.project.copy_in(&page.project.path("neg"), "tests/neg");
    page.console("both-devices", &[0]);

    std::fs::remove_dir_all(page.project.path("tests")).unwrap();
    page.project.write("src/old/kernel.c", &kernel);
    page.project.write("Makefile", "SOURCES = src/new/kernel.c");
    page.save_as("library", SETTINGS);
    page.project.run("test").check(0, &["5 passed"]);

    std::fs::remove_dir_all(page.project.path("src")).unwrap();
    page.project.write("fast/kernel.c", format!("_Static_assert(UNROLL == 4, \"\");\n{kernel}"));
    page.save_as("groups", SETTINGS);
    page.project.run("test").check(0, &["5 passed"]);

    page.move_to(simple_project_for("dsp_power_q8"));
    page.project.edit("neg/kernel.c", "{ while", "{ len -= len == 3; while");
    page.save_as("known-failure", SETTINGS);
    page.project.run("test").check(0, &["4 passed, 1 known failure"]);

    page.move_to(Project::simple());
    page.project.edit("neg/testset.toml", "ops =", "devices = ['mine']\nops =");
    page.project.script(".bin/riscv32-unknown-elf-gcc", "exec riscv64-unknown-elf-gcc \"$@\"");
    let search_path = page.search_path();
    page.project.env.push(("PATH", search_path));
    page.save_as("device", SETTINGS);
    page.project.test("").check(0, &["5 passed", "-march=rv32imac"]);
}

#[test]
fn building() {
    let mut page = Page::open("docs/building.md", Project::new());
    page.save(&["abs/abs.c", "abs/testset.toml"]);
    page.console("c-library-stands-in", &[0]);
    page.console("why-compiled", &[0, 0]);
}

#[test]
fn command_line() {
    let mut page = Page::open("docs/command-line.md", Project::simple());
    page.console("select", &[0, 0]);
}

#[test]
fn platforms() {
    let mut page = Page::open("docs/platforms.md", Project::simple());
    page.console("host", &[0]);
    page.save_as("board", SETTINGS);
    page.project.run("check --platform board").check(0, &["built 1 of 1"]);
    page.save_as("pulp-sdk", SETTINGS);
    page.project.run("list --platform pulp-sdk").check(0, &["len=5"]);
    page.save_as("own-platform", SETTINGS);
    page.console("own-platform-passes", &[0]);
}

#[test]
fn checks() {
    let mut page = Page::open("docs/checks.md", Project::new());
    page.save(&["twice/twice.c", "twice/testset.toml"]);
    page.console("guard", &[1]);
}

#[test]
fn corners() {
    let mut page = Page::open("docs/corners.md", Project::new());
    page.save(&["peak/peak.c", "peak/testset.toml"]);
    page.console("all-negative", &[0, 1]);
    page.save(&["rms/rms.c", "rms/testset.toml"]);
    page.console("underflow", &[0]);
    let keys = page.take("keys");
    page.project.write("rms/testset.toml", keys + &page.project.read("rms/testset.toml"));
    let strict = page.project.run("test rms");
    assert!(!strict.check(0, &["corner runs"]).text.contains("warning"));
}

#[test]
fn sanitizers() {
    let mut page = Page::open("docs/sanitizers.md", Project::new());
    page.save(&["sum/sum.c", "sum/testset.toml"]);
    page.console_of_machine_code("read-past-the-end", &[0, 1]);

    page.move_to(simple_project_for("conv_valid_i32"));
    page.project.edit("neg/kernel.c", "{ while", "{ (void)((const volatile int32_t *)a)[len]; while");
    page.project.run("test --sanitizer access").check(1, &["5 failed"]);
    page.save_as("suppressions", SETTINGS);
    page.project.run("test --sanitizer access").check(0, &["5 passed"]);
}

#[test]
fn coverage() {
    let mut page = Page::open("docs/coverage.md", Project::new());
    page.save(&["total/total.c", "total/testset.toml"]);
    page.console_of_machine_code("unreached", &[0]);
    page.console("reached", &[1]);
    page.console_of_machine_code("unoptimised", &[0]);
}

#[test]
fn fuzzing() {
    let mut page = Page::open("docs/fuzzing.md", Project::new());
    page.save(&["total/total.c", "total/testset.toml"]);
    page.console_of_machine_code("found", &[1]);
    page.console_of_machine_code("replayed", &[0, 1]);

    let testset = page.project.read("total/testset.toml");
    let (head, _) = testset.split_once("args = [").unwrap();
    let with_contract = format!("{head}returns = {{ type = 'int' }}\n{}", page.take("contract"));
    page.project.write("total/testset.toml", with_contract);
    page.project.run("fuzz total --runs 2000").check(0, &["is not replayed", "0 findings"]);
}

#[test]
fn mutation() {
    let mut page = Page::open("docs/mutation.md", Project::new());
    page.save(&["clip/clip.c", "clip/testset.toml"]);
    page.console_of_machine_code("weak", &[0]);
    page.console_of_machine_code("strong", &[0]);
}

#[test]
fn profiles() {
    let mut page = Page::open("docs/profiles.md", Project::new());
    page.save(&["energy/energy.c", "energy/testset.toml"]);
    page.console_of_machine_code("lines", &[0]);
    page.console_of_machine_code("instructions", &[0]);
    page.patch("slower", "energy/energy.c");
    page.console_of_machine_code("changes", &[0]);
    page.shell("annotate", &["PROGRAM TOTALS", "sum += square"]);
}

#[test]
fn instruction_tests() {
    let mut page = Page::open("docs/instruction-tests.md", Project::new());
    page.save(&["core/testset.toml"]);
    page.console("core-passes", &[0]);
}

#[test]
fn vectors() {
    let mut page = Page::open("docs/vectors.md", Project::new());
    page.save(&["twice/twice.c", "twice/testset.toml"]);
    page.console("one-length", &[1]);
    page.save_as("own-device", SETTINGS);
    page.project.edit("twice/testset.toml", "rvv32", "npu");
    page.project.run("test").check(0, &["4 passed"]);

    page.save_as("scalar-platform", SETTINGS);
    page.project.edit("twice/testset.toml", "\"npu\"", "\"rvv32\"");
    let scalar_path = "#ifndef __riscv_vector\nwhile (len--) out[len] = x[len] * 2u;\n#else\nfor (";
    page.project.edit("twice/twice.c", "for (", scalar_path);
    page.project.edit("twice/twice.c", "    }\n", "    }\n#endif\n");
    page.project.run("test --oracle scalar").check(1, &["3 passed, 1 failed", "against the oracle rvv32 on scalar"]);
    page.project.edit("twice/testset.toml", "{ exact = \"add\", inputs = [\"x\", \"x\"] }", "'none'");
    page.project.run("test --oracle scalar").check(0, &["--oracle compares no result of twice"]);
}

#[test]
fn half_floats() {
    let mut page = Page::open("docs/half-floats.md", Project::new());
    page.save(&["total/total.c", "total/testset.toml"]);
    page.console("narrow-sum", &[1]);
    page.project.edit("total/total.c", "_Float16 sum", "float sum");
    page.project.run("test").check(0, &["2 passed"]);
}

#[test]
fn interleaving() {
    let mut page = Page::open("docs/interleaving.md", Project::new());
    page.save(&["counter/counter.c", "counter/testset.toml"]);
    page.console("counter-passes", &[0]);

    page.project.edit("counter/counter.c", "__atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED)", "counter++");
    let run = page.project.test("");
    run.check(1, &["2 failed"]);
    run.finds("O2", "step", "final_verify");
}

#[test]
fn teams() {
    let mut page = Page::open("docs/teams.md", Project::new());
    page.save(&["add/add.c", "add/testset.toml"]);
    page.console("add-passes", &[0]);
}

#[test]
fn reports() {
    let mut page = Page::open("docs/reports.md", Project::simple());
    page.console("reports", &[0, 0]);
    let shown: Value = serde_json::from_str(&page.take("counts")).unwrap();
    let report: Value = serde_json::from_str(&page.project.read("out/report.json")).unwrap();
    assert_eq!(shown, report["counts"]);
    for file in ["out/junit.xml", "out/bench.csv", "out/report.html"] {
        assert!(page.project.path(file).is_file(), "{file}");
    }
}

#[test]
fn benchmark_files() {
    let mut page = Page::open("docs/benchmark-files.md", Project::simple());
    page.shell("before", &["5 passed"]);
    page.project.run("bench compare old old --fail-above 2").check(0, &["negate"]);
    page.project.edit("neg/kernel.c", "{ while", "{ __asm__ volatile(\"nop; nop\"); while");
    page.console_with_counts("after", &[0, 3]);

    page.project.write("old.csv", "name;device;dimension;cycles\nf;d;;1\nf;d;;2\nf;d;;1.234\n");
    page.console("ambiguous-number", &[2]);
}

/// On a tree of our own in PULP-DSP's form. It installs numpy from the package index.
#[test]
fn pulp_dsp() {
    let mut page = Page::open("docs/pulp-dsp.md", Project::fixture("pulp"));
    std::fs::remove_file(page.project.path(SETTINGS)).unwrap();
    page.project.env.retain(|(name, _)| *name != "CROSSCHECK_PYTHON");
    // Recording failures exits with 1.
    let script = page.take("adopt").replace("--write-known-failures", "--write-known-failures || [ $? = 1 ]");
    Outcome::of(&mut page.command(&script)).check(0, &["pip install", " passed"]);

    page.move_to(Project::new());
    page.project.write(SETTINGS, "[library]\nsources = ['negate.c']\n");
    page.project.write("negate.c", KERNEL.replace("negate", "negate_i32"));
    page.save(&["negate/testset.cfg", "negate/gen_stimuli.py"]);
    page.console("negate-passes", &[0]);
}
