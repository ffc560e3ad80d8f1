//! What QEMU's plugin sees: coverage, profiles and accesses. The tests use the QEMU on PATH, whatever its version.

pub mod accesses;
mod coverage;
mod plugin;
mod profile;

use crate::support::Project;

/// A project with a testset for `int k(int x)`, whose first lines are `settings`. The kernel is right if it gives
/// `2 * x` for each of `values`.
fn doubling(settings: &str, values: &str) -> Project {
    let project = Project::new();
    let testset = format!(
        r#"function = "k"
{settings}
reference = {{ c = "expected", sources = ["expected.c"] }}
sweep = {{ n = [{values}] }}
args = [{{ name = "x", kind = "scalar", type = "int", value = "n" }}]
returns = {{ type = "int" }}"#
    );
    project.write("t/testset.toml", testset);
    project.write("t/expected.c", "int expected(int x) { return 2 * x; }\n");
    project
}
