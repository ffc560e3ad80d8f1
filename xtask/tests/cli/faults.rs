//! What goes wrong around a run: kills, full disks, closed pipes. Only whole files may be left.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use crate::support::{Outcome, Project, Running, eventually};

/// With a cache and a temporary folder of its own.
fn alone() -> Project {
    let mut project = Project::simple().with_own_tmp();
    project.env.retain(|(name, _)| *name != "CROSSCHECK_CACHE");
    project
}

fn files(project: &Project) -> Vec<PathBuf> {
    walkdir::WalkDir::new(project.path("")).into_iter().flatten().map(walkdir::DirEntry::into_path).collect()
}

#[track_caller]
fn assert_whole(project: &Project) {
    for path in files(project) {
        let text = || std::fs::read_to_string(&path).unwrap();
        match path.file_name().unwrap().to_str().unwrap() {
            "report.json" => drop(serde_json::from_str::<Value>(&text()).unwrap()),
            "junit.xml" => drop(roxmltree::Document::parse(&text()).unwrap()),
            "bench.csv" => assert!(text().ends_with('\n')),
            _ => {}
        }
    }
}

#[track_caller]
fn assert_clean(project: &Project) {
    assert_whole(project);
    eventually(|| !project.has_children());
    let is_left = |path: &&PathBuf| {
        path.file_name().unwrap().to_string_lossy().starts_with(".crosscheck-")
            || path.parent().unwrap().ends_with("scratch")
    };
    assert_eq!(files(project).iter().find(is_left), None);
}

fn moments(most_milliseconds: u32) -> impl Iterator<Item = Duration> {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    std::iter::repeat_with(move || Duration::from_millis((random.next_u32() % most_milliseconds).into()))
}

/// Runs the tests while the first simulator that runs a program is killed after `delay`.
fn with_killed_simulator(project: &Project, delay: Duration) -> Outcome {
    let mark = project.path("killed");
    let _ = std::fs::remove_dir(&mark);
    let seconds = delay.as_secs_f64();
    let kill =
        format!("mkdir '{}' 2>/dev/null && {{ sleep {seconds}; kill -9 $$; }} >/dev/null 2>&1 &", mark.display());
    project
        .script("simulator", &format!("case \"$*\" in *probe=1*) ;; *) {kill} esac\nexec qemu-system-riscv32 \"$@\""));
    project.test("")
}

#[test]
fn a_killed_simulator_costs_one_case() {
    let project = alone();
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = './simulator'\nversion_args = []\n");
    project.edit("neg/testset.toml", "to = 5", "to = 20");
    project.edit("neg/kernel.c", "{ while", "{ for (volatile int k = 0; k < 4000000; k++); while");
    for delay in [Duration::ZERO].into_iter().chain(moments(120).take(2)) {
        let run = with_killed_simulator(&project, delay);
        run.check(1, &["19 passed, 1 error", "SIGKILL"]);
        assert_clean(&project);
    }
}

#[test]
fn a_killed_compiler_is_not_remembered() {
    let project = alone();
    project.write("crosscheck.toml", "[devices.riscy]\ncompiler = './compiler'\n");
    let before_the_compiler_starts = ":";
    let while_the_compiler_runs = r#"riscv64-unknown-elf-gcc "$@" &"#;
    let after_the_object_is_written = r#"riscv64-unknown-elf-gcc "$@""#;
    let rounds = [before_the_compiler_starts, while_the_compiler_runs, after_the_object_is_written];
    for (round, last_act) in rounds.into_iter().enumerate() {
        project.edit("neg/kernel.c", "void", &format!("int round{round}; void"));
        // The wrapper kills itself the first time that it gets the kernel, so it cannot finish ahead of the kill.
        let mark = project.path(&format!("killed{round}"));
        let wrapper = format!(
            r#"case "$*" in *kernel.c*)
                if mkdir '{mark}' 2>/dev/null; then
                    {last_act}
                    kill -9 $$
                fi
            esac
            exec riscv64-unknown-elf-gcc "$@""#,
            mark = mark.display(),
        );
        project.script("compiler", &wrapper);
        project.test("").check(1, &["5 errors", "was ended from outside"]);
        project.run("test").check(0, &["5 passed"]);
        assert_clean(&project);
    }
}

#[test]
fn a_killed_python_worker_costs_one_case() {
    let project = alone();
    project.edit("neg/testset.toml", r#"c = "expected", sources = ["reference.c"]"#, "python = 'reference.py'");
    // The worker kills itself in the first case, in one that has cases on both sides, and in the last.
    for fatal_len in [1, 2, 5] {
        let script = format!(
            "import os
def compute_result(result, inputs, env, fix_point):
    if env['len'] == {fatal_len} and not os.path.exists({mark:?}):
        os.mkdir({mark:?})
        os.kill(os.getpid(), 9)
    return -inputs['a'].value",
            mark = project.path(&format!("killed{fatal_len}")),
        );
        project.write("neg/reference.py", script);
        let run = project.test("");
        run.check(1, &["4 passed, 1 error"]);
        assert_eq!(run.statuses(&format!("len={fatal_len}")), "error");
        project.run("test").check(0, &["5 passed"]);
        assert_clean(&project);
    }
}

#[test]
fn after_crosscheck_is_killed_the_next_run_works_and_tidies_up() {
    let project = alone();
    project.edit("neg/testset.toml", "ops =", "trials = 400\nops =");
    for delay in moments(900).take(5) {
        let victim = Running::start(project.command("test --out out"));
        std::thread::sleep(delay);
        drop(victim);
        assert_whole(&project);
    }
    let victim = Running::start(project.command("test --out out"));
    eventually(|| project.has_children());
    project.write(&format!("out/.crosscheck-{}-half", victim.child.id()), "{");
    drop(victim);
    project.run("test --out out").check(0, &["2000 passed"]);
    assert_clean(&project);
}

#[test]
fn a_simulator_behind_a_launcher_ends_when_crosscheck_is_killed() {
    let project = alone();
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = './launcher'\nversion_args = []\n");
    project.edit("neg/kernel.c", "{ while", "{ while (*(volatile uint32_t *)&len == 1); while");
    // The inner shell becomes the simulator, while the launcher stays as its parent.
    let mark = project.path("started");
    let launcher = format!(
        r#"case "$*" in *probe=1*) exec qemu-system-riscv32 "$@" ;; esac
        sh -c 'touch "$0"; exec qemu-system-riscv32 "$@"' '{mark}' "$@"
        exit"#,
        mark = mark.display(),
    );
    project.script("launcher", &launcher);
    let victim = Running::start(project.command("test --timeout 500"));
    eventually(|| mark.exists());
    assert!(project.has_children());
    drop(victim);
    eventually(|| !project.has_children());
}

#[test]
fn two_runs_share_a_cache_that_is_too_small_and_one_folder() {
    let mut project = alone();
    project.env.push(("CROSSCHECK_CACHE_MB", "0".into()));
    for mut run in ["test --seed 1", "test --seed 2"].map(|args| Running::start(project.command(args))) {
        assert!(run.child.wait().unwrap().success(), "{}", run.said());
    }
    assert_clean(&project);
}

#[test]
fn the_cache_prunes_what_was_used_longest_ago() {
    let mut project = alone();
    project.env.push(("CROSSCHECK_CACHE_MB", "5".into()));
    let old = "target/crosscheck/cache/blobs/old";
    project.write(old, vec![0; 6_000_000]);
    project.run("test --platform host").check(0, &[]);
    assert!(!project.path(old).exists());
    project.run("test --platform host").check(0, &["compiled 0 files"]);
    project.env.push(("CROSSCHECK_CACHE_MB", "1G".into()));
    project.run("test").check(2, &["CROSSCHECK_CACHE_MB is `1G`"]);
}

/// A limit on the size of files stands in for the disk: writes fail part-way, in children too.
#[test]
fn a_full_disk_is_an_error_and_leaves_no_old_or_partial_report() {
    let project = alone();
    let with_room = |bytes: u64, args: &str| {
        let mut command = project.command(args);
        let limit = rustix::process::Rlimit { current: Some(bytes), maximum: Some(bytes) };
        // SAFETY: two system calls.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                Ok(rustix::process::setrlimit(rustix::process::Resource::Fsize, limit)?)
            })
        };
        Outcome::of(&mut command)
    };
    with_room(100, "test").check(2, &["cannot write", "File too large"]);
    assert_ne!(with_room(20_000, "test").code, 0);
    project.run("test").check(0, &["5 passed"]);
    let before = project.read("target/crosscheck/qemu/report.json");
    with_room(20_000, "test --set len=1..200").check(2, &["200 passed", "report.json: File too large"]);
    assert!(!project.path("target/crosscheck/qemu/report.json").exists());
    assert_eq!(project.read("target/crosscheck/qemu/.retired-report.json"), before);
    assert_clean(&project);
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Outcome::of(project.command("list").stdout(full)).check(2, &["No space left"]);
}

#[test]
fn a_read_only_project_runs_with_its_cache_and_reports_elsewhere() {
    let mut project = alone();
    let elsewhere = Project::bare();
    let set_mode = |project: &Project, mode| {
        std::fs::set_permissions(project.path(""), std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap()
    };
    let run = |project: &Project, args: &str| {
        let mut command = project.command(args);
        // SAFETY: one system call. It takes from root the right to ignore permissions, CAP_DAC_OVERRIDE.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_CAPBSET_DROP, 1);
                Ok(())
            })
        };
        Outcome::of(&mut command)
    };
    set_mode(&project, 0o555);
    run(&project, "list").check(0, &["len=5"]);
    run(&project, "test").check(2, &["target/crosscheck/cache", "Permission denied", "CROSSCHECK_CACHE"]);
    project.env.extend(elsewhere.env.clone());
    run(&project, "test").check(2, &["5 passed", "Permission denied"]);
    run(&project, &format!("test --out '{}'", elsewhere.path("out").display())).check(0, &["5 passed"]);
    set_mode(&project, 0o755);
    assert_clean(&project);
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let project = Project::simple();
    for args in ["list --set len=1..9999", "test", "test --format json", "bench view", "completions bash", "check"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let said = Outcome::of(project.command(args).stdout(Stdio::from(writer))).check(0, &[]).text.clone();
        assert!(!said.contains("error") && !said.contains("panic"), "{said}");
    }
    assert_whole(&project);
}

#[test]
fn every_path_may_hold_spaces_and_any_letters() {
    let mut project = Project::new();
    project.add_simple("mes tests/пример #1");
    for (name, folder) in [("CROSSCHECK_CACHE", "the cache ü"), ("TMPDIR", "temp, 临时")] {
        project.write(&format!("{folder}/.keep"), "");
        project.env.push((name, project.path(folder).display().to_string()));
    }
    project.run("test --out 'résultats 1'").check(0, &["5 passed"]);
    project.run("report 'résultats 1'").check(0, &[]);
    project.edit("mes tests/пример #1/kernel.c", "{ while", "{ __builtin_trap(); while");
    project.run("test --sample 0").check(1, &["at mes tests/пример #1/kernel.c:2"]);
    assert_clean(&project);
}
