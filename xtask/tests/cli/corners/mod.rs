//! Corner runs and poison. Each wrong kernel passes on its seeded inputs, and has a right twin.

mod finding;
mod judging;
pub mod poison;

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
