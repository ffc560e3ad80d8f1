//! Each limit of docs/speed-and-limits.md.

use std::os::unix::process::CommandExt;

use crate::support::{Outcome, Project, run_python, tested_binary};

/// With too little memory for what is refused.
fn list(project: &Project, args: &str) -> Outcome {
    let mut command = project.command(&format!("list -j 1 {args}"));
    let limit = rustix::process::Rlimit { current: Some(200 << 20), maximum: Some(200 << 20) };
    // SAFETY: one system call.
    unsafe { command.pre_exec(move || Ok(rustix::process::setrlimit(rustix::process::Resource::Data, limit)?)) };
    Outcome::of(&mut command)
}

#[test]
fn a_testset_past_a_limit_is_refused_at_its_line() {
    let ops = |code: &str| ("ops = \"len\"", format!("ops = \"{code}\""));
    let replaced = |from, to: &str| (from, to.to_owned());
    for ((from, to), words) in [
        (replaced("to = 5 }", "to = 1000000 }, other = { from = 1, to = 1000000 }"), "limit of 2000000 cases"),
        (replaced("len = \"len\" }", "len = 16777217 }"), "beyond the limit of 16777216"),
        (replaced("len = \"len\"", "len = 9000000"), "limit of 64 MiB"),
        (replaced("ops =", "calls = 10001\nops ="), "beyond the limit of 10000"),
        (replaced("to = 5 } }", "to = 1000000 } }\nsetup = '/* {{ len }} */'"), "more than 10000 different texts of C"),
        (ops(&format!("{}1", "1+".repeat(2048))), "at most 4096 bytes"),
        (ops(&format!("{}1{}", "(".repeat(200), ")".repeat(200))), "recursion limit"),
        (ops("([1] * 10**8) | sum"), "limit of 100000 steps"),
        (ops("('a' * 10**10) | length"), "limit of 100000 steps"),
        (ops("range(10**9) | length"), "too many elements"),
        (replaced("ops = \"len\"", &format!("ops = {}{}", "[".repeat(9999), "]".repeat(9999))), "recurs"),
    ] {
        let project = Project::simple();
        project.edit("neg/testset.toml", from, &to);
        list(&project, "").check(1, &[words, "neg/testset.toml:"]);
    }
}

#[test]
fn filters_still_work_within_the_limit() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "to = 5", "to = \"([1] * 3) | map('abs') | sort(reverse=true) | sum\"");
    assert_eq!(list(&project, "").check(0, &[]).stdout.lines().count(), 3);
}

#[test]
fn a_huge_sweep_can_still_be_sampled() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "to = 5 }", "to = 1 }, a = { from = 1, to = 1000000000000 }");
    list(&project, "--max-samples 2").check(0, &["a=1\n", "a=1000000000000\n"]);
    list(&project, "--set a=1..1000000000000,7").check(2, &["limit of 2000000"]);
}

#[test]
fn a_huge_file_is_not_read() {
    let project = Project::simple();
    for name in ["neg/testset.toml", "old.csv"] {
        std::fs::File::create(project.path(name)).unwrap().set_len((256 << 20) + 1).unwrap();
    }
    list(&project, "").check(1, &["neg/testset.toml", "limit of 256 MiB"]);
    project.run("bench view old.csv").check(2, &["old.csv", "limit of 256 MiB"]);
}

#[test]
fn a_kernel_gets_so_much_output_and_so_many_allocations() {
    let project = Project::simple();
    let greedy = "{ int taken = 0; while (xc_l1_alloc(1)) taken++; printf(\"%d\", taken);
        for (int k = 0; k < 99998; k++) putchar('x'); while";
    project.edit("neg/kernel.c", "{ while", greedy);
    project.edit("neg/kernel.c", "<stdint.h>", "<crosscheck.h>\n#include <stdint.h>\n#include <stdio.h>");
    let case = &project.test("--sample 0").check(0, &[]).cases("")[0];
    assert_eq!(case["output"], format!("64{}\n... and 95904 more bytes", "x".repeat(4094)));
    project.write("crosscheck.toml", "[devices.riscy]\ncores = 17");
    list(&project, "").check(2, &["17 is not between 1 and 16"]);
}

#[test]
fn an_exact_add_takes_less_than_ten_times_its_case() {
    const CASE_BYTES: u64 = 3 * 1_400_000 * 4;
    let project = Project::new();
    for (ty, len) in [("float", 1_400_000), ("short", 2_800_000)] {
        project.write(
            "k.c",
            format!("void k({ty} *a, {ty} *b, {ty} *c) {{ for (int i = 0; i < {len}; i++) c[i] = a[i] + b[i]; }}"),
        );
        let array =
            |name: &str, kind: &str| format!("{{ name = '{name}', kind = '{kind}', type = '{ty}', len = {len} }}");
        let args = [array("a", "input"), array("b", "input"), array("c", "output")].join(", ");
        let head = "function = 'k'\nsources = ['k.c']\nreference = { exact = 'add', inputs = ['a', 'b'] }";
        project.write("testset.toml", format!("{head}\nargs = [{args}]"));
        let measure = "import resource, subprocess, sys; subprocess.run([sys.argv[1], 'test', sys.argv[2], '--timeout', '100'], \
                       check=True, capture_output=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
        let peak = run_python(measure, &[tested_binary().into(), project.path("")]);
        let peak_bytes = peak.trim().parse::<u64>().unwrap() * 1024;
        assert!(peak_bytes < 10 * CASE_BYTES, "{ty}: {peak_bytes}");
    }
}
