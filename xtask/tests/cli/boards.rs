//! Boards behind a gdb server.

use std::net::TcpListener;
use std::process::Stdio;
use std::sync::atomic::Ordering::Relaxed;

use crate::checks::{every_kind_of_argument, faults_cost_one_case_each};
use crate::openocd::{Peer, Script};
use crate::support::{Project, eventually};

fn on_board(project: Project, gdb: &str, more: &str) -> Project {
    let board = format!("[platforms.board]\ngdb = {gdb}\nram = {{ start = 0x80000000, bytes = 0x10000 }}\n{more}");
    let settings = project.read("crosscheck.toml");
    project.write("crosscheck.toml", format!("platform = 'board'\n{settings}\n{board}"));
    project
}

const LOCK: &str = "acquire = 'echo took {gdb} >>lock'\nrelease = 'echo gave >>lock'\n";

#[test]
fn qemu_as_a_board_catches_every_fault() {
    let project = Project::fixture("faults");
    faults_cost_one_case_each(&project, "--platform qemu-gdb --timeout 4");
    every_kind_of_argument(&Project::fixture("arguments"), "--platform qemu-gdb");
}

#[test]
fn qemu_as_a_board_passes_the_samples_with_the_same_counts() {
    let project = Project::samples();
    project.run("test -d riscy --platform qemu-gdb testsets/dsp").check(0, &[]);
    project.run("test -d riscy testsets/dsp/mat_mul").check(0, &[]);
    let [board, direct] = ["qemu-gdb", "qemu"].map(|name| project.read(&format!("target/crosscheck/{name}/bench.csv")));
    let of_dsp =
        |csv: &str| csv.lines().filter(|row| row.starts_with("dsp_mat_mul_i")).map(String::from).collect::<Vec<_>>();
    assert!(!of_dsp(&board).is_empty());
    assert_eq!(of_dsp(&board), of_dsp(&direct));
}

#[test]
fn a_trap_and_a_hang_cost_one_case_behind_openocd_in_64_kib() {
    let peer = Peer::start(Script::default());
    let project = on_board(Project::fixture("faults"), &format!("'{}'", peer.address), "");
    let run = project.test("--timeout 2 -f 'traps|hangs'");
    assert_eq!(run.statuses(""), "passed crashed passed passed passed passed timed_out passed passed passed");
    assert_eq!(run.finds("hangs:len=2", "timeout", "in twice_hangs")["source"], project.line_of("twice.c", "(hangs"));
    assert_eq!(peer.script.resets.load(Relaxed), 3);
}

#[test]
fn whatever_the_protocol_allows_a_server_works() {
    for script in [
        Script { is_probe_rs: true, ..Script::default() },
        Script { is_minimal: true, ..Script::default() },
        Script { asks_for_resends: true, ..Script::default() },
    ] {
        let has_csrs = !script.is_minimal;
        let peer = Peer::start(script);
        let project = on_board(Project::fixture("faults"), &format!("'{}'", peer.address), "");
        assert_eq!(project.test("-f traps").statuses(""), "passed crashed passed passed passed");
        let cases = "{ name = 'sum', asm = 'add x3, x1, x2', start = { x1 = 'a', x2 = 1 }, end.x3 = 'a + 1', sweep.a = [1, 2, 3, 4] }";
        project.write("testset.toml", format!("kind = 'isa'\ncases = [{cases}]"));
        if has_csrs {
            project.run("test").check(0, &["4 passed"]);
        } else {
            project.run("test").check(1, &["lacks `p` or `P`"]);
        }
    }
}

#[test]
fn an_error_in_words_is_an_error() {
    for (packet, what) in [("qRcmd", "run `monitor reset halt`"), ("m", "read memory at")] {
        let peer = Peer::start(Script { refuses: Some(packet), ..Script::default() });
        let project = on_board(Project::simple(), &format!("'{}'", peer.address), "");
        project.run("test").check(1, &[what, "(it said `the core is locked`)"]);
    }
}

#[test]
fn jobs_are_batched_and_right_outputs_stay_on_the_board() {
    let peer = Peer::start(Script::default());
    let project = on_board(Project::simple(), &format!("'{}'", peer.address), "");
    project.run("test --set len=100..139 --no-corners").check(0, &["40 passed"]);
    assert!(peer.script.resumes.load(Relaxed) < 20);
    assert!(peer.script.bytes_read.load(Relaxed) < 40 * 200, "an output has 400 bytes or more");
    project.test("--set len=4000").finds("", "platform", "bytes of memory, and the program leaves");
}

#[test]
fn a_dropped_connection_costs_one_case() {
    let peer = Peer::start(Script { drops_at: Some(2), ..Script::default() });
    let run = on_board(Project::simple(), &format!("'{}'", peer.address), "").test("--set len=100..139");
    run.check(1, &["39 passed, 1 error", "the gdb server closed the connection"]);
}

#[test]
fn memory_that_is_not_there_is_one_error() {
    let peer = Peer::start(Script { reads_zeros: true, ..Script::default() });
    let project = on_board(Project::simple(), &format!("'{}'", peer.address), "");
    project.run("test").check(1, &["could not write memory at 0x8", "check `ram`", "4 more cases like it"]);
}

#[test]
fn a_server_that_never_answers_is_one_error_and_the_lock_is_released() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let project = on_board(Project::simple(), &format!("'{address}'"), &format!("answer_seconds = 0.3\n{LOCK}"));
    project.run("test").check(2, &["did not answer within 0.3 s"]);
    assert_eq!(project.read("lock"), format!("took {address}\ngave\n"));
    project.edit("crosscheck.toml", "echo took", "echo busy; exit 1; echo");
    project.run("test").check(2, &["`acquire` failed", "busy"]);
    assert_eq!(project.read("lock").lines().count(), 2, "a lock that is not ours is not released");
    Project::simple().run("test --platform board").check(2, &["`gdb` is missing", "host:port"]);
}

#[test]
fn the_lock_is_released_after_ctrl_c() {
    let peer = Peer::start(Script::default());
    let project = on_board(Project::fixture("faults"), &format!("'{}'", peer.address), LOCK);
    let mut run =
        project.command("test -f hangs --timeout 100").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| peer.script.resumes.load(Relaxed) > 0);
    rustix::process::kill_process(rustix::process::Pid::from_child(&run), rustix::process::Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert!(project.read("lock").ends_with("gave\n"));
}

#[test]
fn boards_share_the_work() {
    let peers = [(); 3].map(|()| Peer::start(Script::default()));
    let list = format!("{:?}", peers.each_ref().map(|peer| &peer.address));
    on_board(Project::simple(), &list, "").run("test --set len=1..300").check(0, &["300 passed"]);
    assert!(peers.iter().filter(|peer| peer.script.resumes.load(Relaxed) > 0).count() > 1);
}

#[test]
#[ignore = "needs OpenOCD at CROSSCHECK_TEST_GDB, with an rv32imc core that has 1 MiB of RAM at 0x80000000"]
fn real_openocd_gives_the_right_verdicts() {
    let gdb = format!("'{}'", std::env::var("CROSSCHECK_TEST_GDB").unwrap());
    let samples = on_board(Project::samples(), &gdb, "");
    samples.edit("crosscheck.toml", "0x10000", "0x100000");
    samples.test("testsets/dsp/dot testsets/dsp/mat_mul -d riscy --max-samples 5").check(0, &[]);
    let run = on_board(Project::fixture("faults"), &gdb, "").test("--timeout 3 -f 'traps|hangs'");
    assert_eq!(run.statuses(""), "passed crashed passed passed passed passed timed_out passed passed passed");
    run.finds("hangs:len=2", "timeout", "in twice_hangs");
}
