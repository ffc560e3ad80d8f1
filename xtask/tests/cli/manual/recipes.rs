//! Runs each recipe of docs/recipes.md in an empty project of its own.

use super::page::Page;
use crate::support::Project;

#[test]
fn recipes() {
    let mut page = Page::open("docs/recipes.md", Project::new());
    for recipe in [python_reference, two_builds, fixed_shift, assembly, cpp] {
        page.move_to(Project::new());
        recipe(&mut page);
    }
}

fn python_reference(page: &mut Page) {
    page.save(&["clip/clip.c", "clip/testset.toml", "clip/reference.py"]);
    page.console("clip-passes", &[0]);

    // Both results are checked.
    page.project.edit("clip/clip.c", "return clipped", "return clipped + 1");
    page.project.test("clip").finds("len=1,", "mismatch", "return");
    page.project.edit("clip/clip.c", "return clipped + 1", "out[0] ^= 1; return clipped");
    page.project.test("clip").finds("len=1,", "mismatch", "out");
}

fn two_builds(page: &mut Page) {
    page.save_as("two-devices", "crosscheck.toml");
    page.save(&["energy/energy.c", "energy/testset.toml"]);
    page.console("builds-differ", &[1]);
    page.patch("energy-fix", "energy/energy.c");
    page.console("builds-agree", &[0]);

    page.patch("both-devices", "energy/testset.toml");
    page.console_with_counts("both-builds-counted", &[0, 0]);
    let run = page.project.test("energy");
    let instructions = |id: &str| run.cases(id)[0]["counters"]["instructions"].as_u64().unwrap();
    assert!(instructions("fast:energy:len=64") < instructions("plain:energy:len=64"));
}

fn fixed_shift(page: &mut Page) {
    page.save(&["mul/mul.c", "mul/testset.toml"]);
    page.console("mul-passes", &[0]);

    page.project.edit("mul/testset.toml", "value = 15", "value = 14");
    page.project.run("test mul").check(1, &["FAIL"]);
}

fn assembly(page: &mut Page) {
    page.save(&["total/total.S", "total/testset.toml"]);
    page.console("total-breaks-the-abi", &[1]);
    page.patch("total-fix", "total/total.S");
    page.console("total-passes", &[0]);

    // A C reference works too, though the kernel cannot be built for the host.
    let model = "int model(const int *x, unsigned len) { return len ? x[0] + model(x + 1, len - 1) : 0; }";
    page.project.write("total/model.c", model);
    page.project.edit("total/testset.toml", r#"exact = "sum", inputs = ["x"]"#, "c = 'model', sources = ['model.c']");
    page.project.run("test total").check(0, &["3 passed"]);
}

fn cpp(page: &mut Page) {
    page.save(&["sum/sum.cpp", "sum/testset.toml"]);
    page.console("sum-passes", &[0]);

    // A static object is constructed, a destructor links, and the team's functions can be called.
    let additions = r#"extern "C" {
        #include <crosscheck.h>
        }
        volatile int one = 1;
        void (*volatile notify)() = [] {};
        struct Offset { int value = one; };
        struct Scope { ~Scope() { notify(); } };
        static Offset offset;
        static int zero() { Scope scope; notify(); return offset.value - 1 + xc_core_id(); }
        template"#;
    page.project.edit("sum/sum.cpp", "template", additions);
    page.project.edit("sum/sum.cpp", "return total", "return zero() + total");
    page.project.run("test sum").check(0, &["6 passed"]);

    page.project.edit("sum/testset.toml", r#""-fno-exceptions""#, "");
    page.project.run("test sum").check(1, &["undefined reference to `__gxx_personality_v0'"]);
}
