//! Poisoned registers and buffers, and the rounding mode.

use super::{BY_C, Kernel, first_finding, kernel, with_bug};
use crate::support::{Outcome, Project};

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
fn a_changed_rounding_mode_has_its_place_and_its_reproducer_beside_an_excused_result() {
    // The argument has a name that a helper of the reproducer might have.
    let body = "if (rounding_mode != 0.5f) return 1; if (PICK(1, 0)) fesetround(FE_UPWARD); return PICK(1.001f, 1);";
    let check = ", tolerance = { rel = 1e-6 }";
    let project = Kernel { check, ..kernel("float k(float rounding_mode)", body) }.project();
    project.run("test").check(0, &[]);
    let finding = first_finding(&with_bug(&project, "test --format json"), "k");
    assert_eq!(finding["kind"], "rounding_mode");
    assert_eq!(finding["source"], project.line_of("k/k.c", "float k("));
    with_bug(&project, "debug k:riscy:k:len=6").check(1, &[]);
    Outcome::of(&mut project.program("target/crosscheck/qemu/debug/run.sh")).check(1, &["changed the rounding mode"]);
}
