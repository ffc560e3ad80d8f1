//! `fuzz`: what it finds, what a testset's contract keeps it from, and the inputs that it saves.

mod contracts;
mod finding;
mod saving;

use crate::support::{Outcome, Project};

/// Enough runs for every bug here. A number of runs makes a search repeat exactly.
const RUNS: &str = "--runs 3000";

const SUM_TESTSET: &str = r#"function = "sum"
sources = ["sum.c"]
reference = { c = "expected", sources = ["expected.c"] }
sweep = { len = [1, 5, 12] }
args = [
    { name = "x", kind = "input", type = "int16_t", len = "len" },
    { name = "len", kind = "scalar", type = "uint32_t", value = "len" },
]
returns = { type = "int64_t" }
"#;

/// A function `name` that sums an array. `fault` runs before it returns `total`.
fn sum_with(name: &str, fault: &str) -> String {
    format!(
        "#include <stdint.h>
int64_t {name}(const int16_t *x, uint32_t len) {{
    int64_t total = 0;
    for (uint32_t k = 0; k < len; k++) total += x[k];
    {fault}
    return total;
}}
"
    )
}

fn sum_project(fault: &str) -> Project {
    let project = Project::new();
    project.write("sum/testset.toml", SUM_TESTSET);
    project.write("sum/sum.c", sum_with("sum", fault));
    project.write("sum/expected.c", sum_with("expected", ""));
    project
}

/// Searches a project whose own cases pass.
#[track_caller]
fn search(project: &Project) -> Outcome {
    project.run("test").check(0, &[]);
    project.run(&format!("fuzz {RUNS}"))
}

fn append(project: &Project, file: &str, text: &str) {
    project.write(file, format!("{}{text}\n", project.read(file)));
}
