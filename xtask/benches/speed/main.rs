//! `cargo bench`: times crosscheck beside two other ways of running the same kernels, and prints the ratios.

mod peers;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const CORES: usize = 2;

fn succeed(command: &mut Command) {
    let output = command.stdout(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn median_seconds(runs: usize, work: impl Fn()) -> f64 {
    let time = |_| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    };
    median((0..runs).map(time).collect())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn command(project: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_crosscheck"));
    command.args(args.split(' ')).current_dir(project).env("CROSSCHECK_CACHE", project.join("cache"));
    command
}

/// Gives the peak memory, in MB, of the largest process: crosscheck or a child.
fn crosscheck(project: &Path, args: &str) -> i64 {
    let mut command = command(project, args);
    let id = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(|child| child.id()).unwrap();
    let mut status = -1;
    // SAFETY: `rusage` is plain numbers, and both pointers are to live locals.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(id as i32, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "crosscheck {args} failed");
    usage.ru_maxrss / 1000
}

/// The medians of two things that take turns, so that a slow spell of the machine falls on both.
fn in_turns(runs: usize, works: [&dyn Fn(); 2]) -> [f64; 2] {
    let turns: Vec<[f64; 2]> = (0..runs).map(|_| works.map(|work| median_seconds(1, work))).collect();
    [0, 1].map(|side| median(turns.iter().map(|turn| turn[side]).collect()))
}

/// Prints how much longer a warm run takes with its corner runs.
fn cost_of_corners(title: &str, project: &Path, test: &str, runs: usize) {
    let without_corners = format!("{test} --no-corners");
    crosscheck(project, test);
    let [with, without] =
        in_turns(runs, [&|| _ = crosscheck(project, test), &|| _ = crosscheck(project, &without_corners)]);
    println!("{title}: {with:.3} s with corners, {without:.3} s without: {:.2} x", with / without);
}

/// Prints how much longer a warm run takes with each flag that has QEMU's plugin watch it.
fn cost_of_observing(title: &str, project: &Path, test: &str, runs: usize) {
    for flag in ["--coverage", "--sanitizer access", "--sanitizer all"] {
        let observed = format!("{test} {flag}");
        crosscheck(project, &observed);
        let [with, without] =
            in_turns(runs, [&|| _ = crosscheck(project, &observed), &|| _ = crosscheck(project, test)]);
        println!("{title}: {with:.3} s with {flag}, {without:.3} s without: {:.2} x", with / without);
    }
}

/// Gives the number before `words` in what the command prints.
fn number_before(words: &str, project: &Path, args: &str) -> f64 {
    let output = command(project, args).output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "crosscheck {args} failed: {said}");
    said.split_once(words).and_then(|(before, _)| before.split_whitespace().last()?.parse().ok()).unwrap()
}

/// Prints how many runs a search makes in a second, beside the cases of a warm `test`.
fn rate_of_fuzzing(project: &Path, test: &str, cases: f64, fuzz: &str) {
    let turn = |_| {
        let _ = fs::remove_dir_all(project.join("target"));
        let of_test = cases / median_seconds(1, || _ = crosscheck(project, test));
        [of_test, number_before(" a second", project, fuzz)]
    };
    let turns: Vec<[f64; 2]> = (0..3).map(turn).collect();
    let [of_test, of_fuzz] = [0, 1].map(|side| median(turns.iter().map(|turn| turn[side]).collect()));
    println!(
        "small cases: {of_test:.0} a second in test, {of_fuzz:.0} runs a second in fuzz: {:.2} x",
        of_fuzz / of_test
    );
}

/// Prints how many mutants are judged in a second, and in the time of one warm `test`. The first run compiles them.
fn rate_of_mutants(project: &Path, test: &str) {
    let warm = median_seconds(5, || _ = crosscheck(project, test));
    for way in ["cold", "warm"] {
        let started = Instant::now();
        let mutants = number_before(" mutants caught", project, &format!("mutate -j {CORES}"));
        let rate = mutants / started.elapsed().as_secs_f64();
        let in_one_test = rate * warm;
        println!("{mutants} mutants, {way}: {rate:.1} a second, {in_one_test:.1} in the {warm:.2} s of one warm test");
    }
}

fn costs_in_the_examples() {
    let folder = tempfile::tempdir().unwrap();
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    succeed(Command::new("cp").args(["-r", "testsets", "crosscheck.toml"]).arg(folder.path()).current_dir(repository));
    let test = format!("test -j {CORES}");
    cost_of_corners("all example testsets", folder.path(), &test, 5);
    let kernels = format!("{test} testsets/dsp testsets/libc");
    cost_of_corners("their kernels alone", folder.path(), &kernels, 9);
    cost_of_observing("their kernels alone", folder.path(), &kernels, 5);
    rate_of_mutants(folder.path(), &kernels);
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    fs::write(project.join("crosscheck.toml"), "").unwrap();
    fs::write(project.join("testset.toml"), include_str!("testset.toml")).unwrap();
    for (file, name) in [("kernel.c", "product"), ("reference.c", "expected")] {
        fs::write(project.join(file), include_str!("kernel.c").replace("NAME", name)).unwrap();
    }
    let run = |args: &str| _ = crosscheck(project, args);
    let test = format!("test -j {CORES}");
    let cold = median_seconds(3, || {
        let _ = fs::remove_dir_all(project.join("cache"));
        run(&test);
    });
    let [warm, floor] = in_turns(15, [&|| run(&test), &peers::floor(project)]);
    let usual = median_seconds(1, || peers::usual(project));
    println!("1,200 products of matrices of about 25 x 25, on {CORES} cores");
    for (name, seconds) in [("floor", floor), ("warm", warm), ("cold", cold), ("usual way", usual)] {
        println!("  {name:12} {seconds:7.3} s  {:6.2} x floor  {:6.2} x warm", seconds / floor, seconds / warm);
    }

    cost_of_corners("1,200 products", project, &test, 15);
    cost_of_observing("1,200 products", project, &test, 5);
    costs_in_the_examples();

    let sized = |jobs: usize, sides: &str| format!("test -j {jobs} {sides}");
    for (cases, sides, runs) in
        [("1,200", "--seed 0", 9), ("12,000", "--set m=20..39 --set n=20..39 --set o=10..39", 3)]
    {
        let [one, two] = in_turns(runs, [&|| run(&sized(1, sides)), &|| run(&sized(2, sides))]);
        println!("{cases} products: {one:.3} s with one job, {two:.3} s with two: {:.2} x", one / two);
    }
    println!("one case: {:.3} s", median_seconds(15, || run("test --sample 0")));
    println!("list of 20,000: {:.3} s", median_seconds(9, || run("list --set m=1..200")));

    let small =
        |trials: usize| sized(CORES, &format!("--set m=1..4 --set n=1..5 --set o=1..6 --set trial=0..{}", trials - 1));
    fs::write(project.join("testset.toml"), format!("trials = 2\n{}", include_str!("testset.toml"))).unwrap();
    let [few, many] = in_turns(3, [&|| run(&small(100)), &|| run(&small(1000))]);
    let megabytes = crosscheck(project, &small(1000));
    println!("small cases: 12,000 in {few:.2} s, 120,000 in {many:.2} s: {:.1} x, in {megabytes} MB", many / few);
    rate_of_fuzzing(
        project,
        &small(1000),
        120_000.0,
        &format!("fuzz -j {CORES} --for 10 --set m=1..4 --set n=1..5 --set o=1..6"),
    );
}
