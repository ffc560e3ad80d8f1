//! The counts of the RTL cores, their profiles and their waveforms.

use super::{ON_RTL, assembly};
use crate::support::{Project, repository};

/// Each round has a load, the use of its result, a product and a branch.
const LOOP: &str = "mv t0, a0; 1: lw t1, 0(sp); add t1, t1, t1; mul t2, t0, t0; addi t0, t0, -1; bnez t0, 1b; ret";

/// What one more round of the loop adds to a counter, on riscy and on ibex.
fn per_round(project: &Project, counter: &str) -> [u64; 2] {
    let run = project.test(ON_RTL);
    ["riscy", "ibex"].map(|device| {
        let count = |case: &serde_json::Value| case["counters"][counter].as_u64().unwrap();
        let cases = run.check(0, &[]).cases(device);
        (count(&cases[1]) - count(&cases[0])) / 10
    })
}

/// The makers' manuals give these times. CV32E40P stalls once on the use of a load, and takes 3 cycles for a taken
/// branch. Ibex takes 2 cycles for a load, 3 for a product and 3 for a taken branch.
#[test]
fn a_loop_takes_the_cycles_of_the_cores_manuals() {
    let project = assembly(LOOP);
    assert_eq!(per_round(&project, "instructions"), [5, 5]);
    assert_eq!(per_round(&project, "cycles"), [8, 10]);
    assert_eq!(per_round(&project, "ld_stall"), [1, 1]);
    project.write("crosscheck.toml", "platforms.verilator.wait_states = { data = 3 }");
    assert_eq!(per_round(&project, "cycles"), [11, 13]);
    project.write("crosscheck.toml", "platforms.verilator.wait_states = { fetch = 3 }");
    assert!(per_round(&project, "cycles").iter().all(|&cycles| cycles >= 5 * 4));
    assert!(per_round(&project, "imiss").iter().all(|&cycles| cycles >= 5));
}

#[test]
fn nothing_of_the_harness_is_counted() {
    for case in assembly("nop; nop; ret").test(ON_RTL).check(0, &[]).cases("") {
        let counts = ["cycles", "instructions", "ld_stall", "imiss"].map(|name| case["counters"][name].as_u64());
        assert_eq!(counts, [Some(3), Some(3), Some(0), Some(0)]);
    }
}

#[test]
fn a_team_does_not_pay_for_the_readings_of_its_counters() {
    let project = assembly("ret");
    let kernel = "#include <crosscheck.h>
static void member(void *rounds) { for (int n = (int)rounds; n; n--) xc_team_barrier(); }
int k(int n) { xc_team_fork(0, member, (void *)n); return n; }";
    project.write("k.c", kernel);
    project.edit("testset.toml", "k.S", "k.c");
    let instructions = per_round(&project, "instructions");
    for (cycles, instructions) in per_round(&project, "cycles").into_iter().zip(instructions) {
        assert!((instructions..2 * instructions).contains(&cycles), "{cycles} cycles for {instructions} instructions");
    }
}

/// The first three cells of each row, with the cell of this column.
fn column(csv: &str, index: usize) -> Vec<String> {
    let cells = |line: &str| line.split(',').map(str::to_owned).collect::<Vec<_>>();
    csv.lines().map(cells).map(|cells| format!("{:?} {}", &cells[..3], cells[index])).collect()
}

#[test]
fn the_samples_pass_with_the_instructions_of_qemu_and_the_same_cycles_in_any_run() {
    let project = Project::samples();
    let run = project.test(&format!("testsets/dsp {ON_RTL} --out rtl"));
    assert!(run.check(0, &[]).report()["counts"]["passed"].as_u64() > Some(1900));
    let whole = project.read("rtl/bench.csv");

    project
        .run(&format!("test testsets/dsp {ON_RTL} -f 'dot_i16|add_f32$|scale_q' -j1 --no-corners --out part"))
        .check(0, &[]);
    let part = project.read("part/bench.csv");
    assert!(part.lines().count() > 100);
    for line in part.lines() {
        assert!(whole.lines().any(|known| known == line), "{line}");
    }

    let soft_floats = "[platforms.qemu.devices.riscy]\nmarch = 'rv32imc'";
    project.write("crosscheck.toml", project.read("crosscheck.toml") + soft_floats);
    project.run("test testsets/dsp -d 'riscy|ibex' --no-corners --out qemu").check(0, &[]);
    assert_eq!(column(&whole, 4), column(&project.read("qemu/bench.csv"), 4));
}

/// Each kernel prints the cycles since the boot, so the last one tells all the simulated time before it.
#[test]
fn most_of_the_simulated_time_goes_to_the_kernel() {
    let project = Project::new();
    let products = repository().join("xtask/benches/speed");
    let kernel = std::fs::read_to_string(products.join("kernel.c")).unwrap();
    project.copy_in(&products.join("testset.toml"), "testset.toml");
    project.write("reference.c", kernel.replace("NAME", "expected"));
    let printing =
        kernel.replace("NAME", "product").replacen("{\n", "{\nif (m == 31) printf(\"%u\", xc_counter(0));\n", 1);
    project.write("kernel.c", format!("#include <crosscheck.h>\n#include <stdio.h>\n{printing}"));
    let cases = project.test(&format!("{ON_RTL} -j1 --no-corners --set m=20,21,22,31 --set n=20 --set o=20")).cases("");
    let in_kernels: u64 = cases[..3].iter().map(|case| case["counters"]["cycles"].as_u64().unwrap()).sum();
    let in_all: u64 = cases[3]["output"].as_str().unwrap().parse().unwrap();
    assert!(in_kernels < in_all && in_kernels * 10 > in_all * 8, "{in_kernels} of {in_all}");
}

#[test]
fn a_profile_charges_each_stall_to_its_cause() {
    let project = assembly(LOOP);
    let profile = |device: &str, flags: &str| project.run(&format!("profile .:{device}:k:n=11 {ON_RTL} {flags}"));
    let rows = ["88 cycles for 57 instructions", "22 25.0% 11 6 1: lw", "11 12.5% 7 add", "31 35.2% 20 10 bnez"];
    assert!(!profile("riscy", "--out old").check(0, &rows).text.contains("bench.csv"));
    assert!(!profile("ibex", "").check(0, &["110 cycles", "33 30.0% 22 8 mul"]).text.contains("bench.csv"));
    project.shell("callgrind_annotate old/profile.callgrind | grep -q '88 .* 57 .*PROGRAM TOTALS'");

    project.write("crosscheck.toml", "platforms.verilator.wait_states = { data = 2 }");
    profile("riscy", "--baseline old").check(0, &["the baseline has 88 cycles: +22", "+22 22 44 k.S:6"]);
    project.run("profile .:riscy:k:n=11 --baseline old").check(0, &["the baseline has 57: +0"]);
    project.edit("k.S", "ret", "sw a0, 0(zero)");
    profile("riscy", "").check(1, &["store access fault", "there is no profile"]);
}

/// The return overlaps the division on CV32E40P.
#[test]
fn a_profile_has_the_cycles_of_the_meter_after_a_long_last_instruction() {
    let project = assembly("li t0, 1; div a0, a0, t0; ret");
    for wait_states in [0, 3] {
        project.write("crosscheck.toml", format!("platforms.verilator.wait_states = {wait_states}"));
        for device in ["riscy", "ibex"] {
            let profile = project.run(&format!("profile .:{device}:k:n=11 {ON_RTL}"));
            assert!(!profile.check(0, &["for 3 instructions"]).text.contains("bench.csv"), "{}", profile.text);
        }
    }
}

#[test]
fn a_waveform_holds_the_one_call() {
    let project = assembly(LOOP);
    let rising_edges = || {
        let waves = project.read("target/crosscheck/verilator/debug/waves.vcd");
        assert!(waves.contains("$scope module u_ibex_core"));
        waves.lines().filter(|line| line.starts_with('#') && line.ends_with('0')).count()
    };
    let flags = format!("--waves {ON_RTL}");
    project.run(&format!("debug .:ibex:k:n=11 {flags}")).check(0, &["PASS", "debug/waves.vcd"]);
    assert!((110..120).contains(&rising_edges()), "{}", rising_edges());
    project.edit("k.S", "ret", "sw a0, 0(zero)");
    project.run(&format!("debug .:ibex:k:n=1 {flags}")).check(1, &["store access fault", "waves.vcd"]);
    assert!((5..20).contains(&rising_edges()), "{}", rising_edges());

    project.write("testset.toml", "kind = 'isa'\ndevices = ['ibex']\ncases = [{ name = 'n', asm = 'nop', end = {} }]");
    let id = project.run("list").stdout;
    project.run(&format!("debug {id} {flags}")).check(0, &["waves.vcd"]);
    assert!((1..10).contains(&rising_edges()), "{}", rising_edges());
    project.run(&format!("debug {id} --waves")).check(2, &["--waves needs an RTL core", "--platform verilator"]);
}
