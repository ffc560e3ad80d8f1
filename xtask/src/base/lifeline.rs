//! Has the kernel kill a child's process group when crosscheck dies, even of SIGKILL.
//!
//! A lifeline is a pipe that carries nothing, and of which crosscheck holds both ends. When one end closes, Linux
//! signals the owner of the other end. The owner of both is the child's group, and the signal is SIGKILL.
//!
//! The parent-death signal of `prctl` would not do. That signal misses a child that is still starting, and it never
//! reaches the simulator behind a launcher such as gvsoc's.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The command of `fcntl` that chooses the signal. The crate libc lacks this name.
const F_SETSIG: c_int = 10;

/// Dropping the `Lifeline` kills the group too.
pub struct Lifeline {
    _ends: [OwnedFd; 2],
}

impl Lifeline {
    /// Starts `command`, which must ask for a process group of its own, and ties that group to a new lifeline.
    pub fn spawn(mut command: Command) -> io::Result<(std::process::Child, Self)> {
        let (reader, writer) = io::pipe()?;
        let ends: [OwnedFd; 2] = [reader.into(), writer.into()];
        let descriptors = ends.each_ref().map(AsRawFd::as_raw_fd);
        // The child ties itself. Its copies of the ends close only at exec, so crosscheck cannot die too early.
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || descriptors.into_iter().try_for_each(tie_to_own_group));
        }
        Ok((command.spawn()?, Self { _ends: ends }))
    }
}

/// Asks that the group which this process leads be killed when the other end of the pipe closes.
fn tie_to_own_group(end: RawFd) -> io::Result<()> {
    // A negative owner is a process group.
    let owner = -rustix::process::getpid().as_raw_pid();
    for (command, value) in [(libc::F_SETOWN, owner), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)] {
        // SAFETY: each of these commands takes one integer.
        if unsafe { libc::fcntl(end, command, value) } == -1 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::time::Duration;

    use rustix::process::{Signal, getppid, kill_process};

    use super::*;

    /// Marks the copy of the test binary that plays a run of crosscheck, and is killed.
    const VICTIM: &str = "CROSSCHECK_TEST_VICTIM";

    /// Starts a child that would print "survived". The child kills this process before it has tied itself.
    fn die_while_starting_a_child() {
        let mut command = Command::new("echo");
        command.arg("survived").process_group(0);
        // SAFETY: the closure makes only system calls.
        unsafe {
            command.pre_exec(|| {
                let parent = getppid().unwrap();
                kill_process(parent, Signal::KILL)?;
                while getppid() == Some(parent) {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Ok(())
            });
        }
        let (mut child, _lifeline) = Lifeline::spawn(command).unwrap();
        child.wait().unwrap();
    }

    #[test]
    fn a_child_that_is_still_starting_dies_with_the_run() {
        if std::env::var_os(VICTIM).is_some() {
            return die_while_starting_a_child();
        }
        let mut victim = Command::new(std::env::current_exe().unwrap());
        victim.arg("a_child_that_is_still_starting_dies_with_the_run").env(VICTIM, "1");
        // The output is complete only when the child has ended too, since the child holds the same pipe.
        let ended = victim.output().unwrap();
        assert_eq!(ended.status.signal(), Some(libc::SIGKILL));
        assert!(!String::from_utf8_lossy(&ended.stdout).contains("survived"));
    }

    #[test]
    fn a_child_runs_while_its_lifeline_holds() {
        let mut command = Command::new("true");
        command.process_group(0);
        let (mut child, _lifeline) = Lifeline::spawn(command).unwrap();
        assert!(child.wait().unwrap().success());
    }

    #[test]
    fn either_end_may_close_first() {
        for closed in [0, 1] {
            let mut command = Command::new("sleep");
            command.arg("60").process_group(0);
            let (mut child, lifeline) = Lifeline::spawn(command).unwrap();
            let mut ends = lifeline._ends.map(Some);
            ends[closed] = None;
            assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
        }
    }
}
