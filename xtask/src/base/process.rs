//! Child processes that cannot outlive the run.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};

use super::interrupt;

/// How much of a child's output is kept: half from its start, and half from its end.
const LOG_BYTES: usize = 64 << 10;

/// A process group, which is killed when this is dropped. Its standard output and error arrive as one stream.
pub struct Child {
    process: std::process::Child,
    status: Option<ExitStatus>,
    output: Option<PipeReader>,
    log: Vec<u8>,
}

impl Child {
    pub fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_with_input(command, Stdio::piped())
    }

    pub fn spawn_with_input(command: Command, input: Stdio) -> io::Result<Self> {
        Self::spawn_with(command, input, None)
    }

    /// With a `printed` file, standard output goes there, and only standard error is read.
    fn spawn_with(mut command: Command, input: Stdio, printed: Option<File>) -> io::Result<Self> {
        super::verbose::command(&command);
        let (output, writer) = io::pipe()?;
        let stdout: Stdio = match printed {
            Some(file) => file.into(),
            None => writer.try_clone()?.into(),
        };
        command.stdin(input).stdout(stdout).stderr(writer).process_group(0);
        // SAFETY: the closure makes one system call, which is safe between fork and exec.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        let process = command.spawn()?;
        rustix::io::ioctl_fionbio(&output, true)?;
        Ok(Self { process, status: None, output: Some(output), log: Vec::new() })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn stdin(&mut self) -> &mut Option<ChildStdin> {
        &mut self.process.stdin
    }

    /// What to poll for more output, until the child has closed it.
    pub fn output(&self) -> Option<BorrowedFd<'_>> {
        self.output.as_ref().map(AsFd::as_fd)
    }

    /// Reads what the child has printed since the last call, without waiting, and keeps it for [`Self::take_log`].
    pub fn read_output(&mut self) -> Vec<u8> {
        let mut fresh = Vec::new();
        // A limit, so that a child that never stops printing cannot hold the caller past its deadline.
        const MOST: usize = 1 << 20;
        if let Some(output) = &mut self.output {
            match output.take(MOST as u64).read_to_end(&mut fresh) {
                Ok(MOST) => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => self.output = None,
            }
        }
        self.log.extend(&fresh);
        if self.log.len() > LOG_BYTES {
            self.log.drain(LOG_BYTES / 2..self.log.len() - LOG_BYTES / 2);
        }
        fresh
    }

    pub fn take_log(&mut self) -> String {
        self.read_output();
        String::from_utf8_lossy(&std::mem::take(&mut self.log)).into_owned()
    }

    /// Whether the leader has ended. It is not reaped, so that its id still names the group.
    pub fn has_ended(&self) -> bool {
        use rustix::process::{WaitId, WaitIdOptions, waitid};
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.process)), options), Ok(None))
    }

    /// Collects output until the child ends. Gives `None` if the deadline comes first, or if `give_up` says so.
    pub fn wait_until(&mut self, deadline: Instant, give_up: impl Fn() -> bool) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(50);
        while !self.has_ended() {
            if give_up() || Instant::now() > deadline {
                return None;
            }
            match self.output() {
                Some(output) => _ = wait_for(&[output], &[], deadline),
                None => {
                    std::thread::sleep(pause);
                    pause = interrupt::POLL.min(pause * 2);
                }
            }
            self.read_output();
        }
        self.kill()
    }

    /// Ends the whole group, and gives the leader's status.
    pub fn kill(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            let _ = rustix::process::kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            self.status = self.process.wait().ok();
        }
        self.status
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Waits until one of the files is ready, or the deadline comes, or it is time to look for an interrupt. Gives
/// whether one is ready.
pub fn wait_for(readable: &[BorrowedFd<'_>], writable: &[BorrowedFd<'_>], deadline: Instant) -> bool {
    let readable = readable.iter().map(|file| PollFd::new(file, PollFlags::IN));
    let mut files: Vec<_> = readable.chain(writable.iter().map(|file| PollFd::new(file, PollFlags::OUT))).collect();
    let wait = deadline.saturating_duration_since(Instant::now()).min(interrupt::POLL);
    rustix::event::poll(&mut files, Timespec::try_from(wait).ok().as_ref()).is_ok_and(|ready| ready > 0)
}

pub struct Finished {
    pub status: ExitStatus,
    pub output: String,
}

/// Runs a tool to its end. An interrupt or ten minutes without an end is an error.
pub fn run(command: Command) -> io::Result<Finished> {
    run_printing_to(command, None)
}

/// The same as [`run`]. With a file, the tool's standard output goes there, whole.
pub fn run_printing_to(command: Command, printed: Option<File>) -> io::Result<Finished> {
    finish(Child::spawn_with(command, Stdio::piped(), printed)?, Duration::from_secs(600), interrupt::requested)
}

pub fn run_within(command: Command, limit: Duration, give_up: fn() -> bool) -> io::Result<Finished> {
    finish(Child::spawn(command)?, limit, give_up)
}

fn finish(mut child: Child, limit: Duration, give_up: fn() -> bool) -> io::Result<Finished> {
    child.stdin().take();
    match child.wait_until(Instant::now() + limit, give_up) {
        Some(status) => Ok(Finished { status, output: child.take_log() }),
        None if give_up() => Err(io::ErrorKind::Interrupted.into()),
        None => Err(io::ErrorKind::TimedOut.into()),
    }
}

/// The first line that a tool prints, such as its version.
pub fn first_line(program: &std::path::Path, args: &[impl AsRef<std::ffi::OsStr>]) -> io::Result<String> {
    let mut command = Command::new(program);
    command.args(args);
    Ok(run_within(command, Duration::from_secs(20), interrupt::requested)?
        .output
        .lines()
        .next()
        .unwrap_or("")
        .trim()
        .to_owned())
}
