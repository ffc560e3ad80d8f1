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
    let mut times: Vec<f64> = (0..runs).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

/// Gives the peak memory of crosscheck's own process, in MB.
fn crosscheck(project: &Path, args: &str) -> u64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_crosscheck"));
    command.args(args.split(' ')).current_dir(project).env("CROSSCHECK_CACHE", project.join("cache"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        peak = kilobytes.map_or(peak, |kilobytes| kilobytes.parse::<u64>().unwrap() / 1000);
        std::thread::sleep(std::time::Duration::from_millis(3));
    }
    assert!(child.wait().unwrap().success(), "crosscheck {args} failed");
    peak
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    fs::write(project.join("crosscheck.toml"), "").unwrap();
    fs::write(project.join("testset.toml"), include_str!("testset.toml")).unwrap();
    for (file, name) in [("kernel.c", "product"), ("reference.c", "expected")] {
        fs::write(project.join(file), include_str!("kernel.c").replace("NAME", name)).unwrap();
    }
    let time = |runs: usize, args: &str| median_seconds(runs, || _ = crosscheck(project, args));
    let test = format!("test -j {CORES}");
    let cold = median_seconds(3, || {
        let _ = fs::remove_dir_all(project.join("cache"));
        crosscheck(project, &test);
    });
    let warm = time(9, &test);
    let floor = median_seconds(9, peers::floor(project));
    let usual = median_seconds(1, || peers::usual(project));
    println!("1,200 products of matrices of about 25 x 25, on {CORES} cores");
    for (name, seconds) in [("floor", floor), ("warm", warm), ("cold", cold), ("usual way", usual)] {
        println!("  {name:12} {seconds:7.3} s  {:6.2} x floor  {:6.2} x warm", seconds / floor, seconds / warm);
    }
    let tenfold = format!("{test} --set m=1..120");
    println!(
        "  memory       {} MB; with ten times the cases {} MB",
        crosscheck(project, &test),
        crosscheck(project, &tenfold)
    );
}
