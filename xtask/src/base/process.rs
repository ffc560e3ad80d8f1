//! Starts child processes that cannot outlive the run, and collects what they print.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};

use super::interrupt;
use super::lifeline::Lifeline;
use super::verbose::{self, Context};

/// How much of a child's output is kept: half from its start, and half from its end.
const LOG_BYTES: usize = 64 << 10;
/// The most that one read takes, so that a child that never stops printing cannot hold the caller past its deadline.
const MOST_BYTES_PER_READ: usize = 1 << 20;
/// How long a tool such as the compiler may run.
const TOOL_TIME_LIMIT: Duration = Duration::from_secs(600);
/// How long a tool may take to answer a question such as `--version`.
const ANSWER_TIME_LIMIT: Duration = Duration::from_secs(20);

/// What a caller may add to a command.
#[derive(Default)]
pub struct RunOptions<'a> {
    /// Whether the process ends by itself in a moment, and so need not die with crosscheck. It then starts without a
    /// copy of crosscheck's memory, which counts where thousands are started.
    pub is_brief: bool,
    /// A file that gets the whole standard output. Only standard error is then collected.
    pub stdout: Option<File>,
    pub verbose: Context<'a>,
}

/// A process group, which is killed when the `Child` is dropped or crosscheck dies. Its standard output and error
/// arrive as one stream.
pub struct Child {
    process: std::process::Child,
    status: Option<ExitStatus>,
    output: Option<PipeReader>,
    log: Vec<u8>,
    _lifeline: Option<Lifeline>,
}

impl Child {
    pub fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_with_input(command, Stdio::piped())
    }

    pub fn spawn_with_input(command: Command, input: Stdio) -> io::Result<Self> {
        Self::spawn_with(command, input, RunOptions::default())
    }

    fn spawn_with(mut command: Command, input: Stdio, options: RunOptions<'_>) -> io::Result<Self> {
        verbose::command(&command, &options.verbose);
        let (output, writer) = io::pipe()?;
        let stdout: Stdio = match options.stdout {
            Some(file) => file.into(),
            None => writer.try_clone()?.into(),
        };
        command.stdin(input).stdout(stdout).stderr(writer).process_group(0);
        let (process, lifeline) = if options.is_brief {
            (command.spawn()?, None)
        } else {
            let (process, lifeline) = Lifeline::spawn(command)?;
            (process, Some(lifeline))
        };
        rustix::io::ioctl_fionbio(&output, true)?;
        Ok(Self { process, status: None, output: Some(output), log: Vec::new(), _lifeline: lifeline })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn stdin(&mut self) -> &mut Option<ChildStdin> {
        &mut self.process.stdin
    }

    /// The file to poll for more output, until the child has closed that file.
    pub fn output(&self) -> Option<BorrowedFd<'_>> {
        self.output.as_ref().map(AsFd::as_fd)
    }

    /// Reads what the child has printed since the last call, without waiting, and keeps it for [`Self::take_log`].
    pub fn read_output(&mut self) -> Vec<u8> {
        let mut fresh = Vec::new();
        if let Some(output) = &mut self.output {
            match output.take(MOST_BYTES_PER_READ as u64).read_to_end(&mut fresh) {
                Ok(MOST_BYTES_PER_READ) => {}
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

    /// Whether the group's leader has ended. The leader is not reaped, so that its id still names the group.
    pub fn has_ended(&self) -> bool {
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
            if let Some(output) = self.output() {
                wait_for(&[output], &[], deadline);
            } else {
                std::thread::sleep(pause);
                pause = interrupt::POLL.min(pause * 2);
            }
            self.read_output();
        }
        self.kill()
    }

    /// Sends SIGUSR1 to the group's leader.
    pub fn ask_to_end(&self) {
        if self.status.is_none() {
            let _ = rustix::process::kill_process(Pid::from_child(&self.process), Signal::USR1);
        }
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
    let writable = writable.iter().map(|file| PollFd::new(file, PollFlags::OUT));
    let mut files: Vec<_> = readable.chain(writable).collect();
    let wait = deadline.saturating_duration_since(Instant::now()).min(interrupt::POLL);
    rustix::event::poll(&mut files, Timespec::try_from(wait).ok().as_ref()).is_ok_and(|ready| ready > 0)
}

/// How a tool has ended, and what it has printed.
pub struct Finished {
    pub status: ExitStatus,
    pub output: String,
}

/// Runs a tool to its end. An interrupt or ten minutes without an end is an error.
pub fn run(command: Command) -> io::Result<Finished> {
    run_with(command, RunOptions::default())
}

/// Does the same as [`run`], with `options`.
pub fn run_with(command: Command, options: RunOptions<'_>) -> io::Result<Finished> {
    let child = Child::spawn_with(command, Stdio::piped(), options)?;
    finish(child, TOOL_TIME_LIMIT, interrupt::requested)
}

/// Runs a tool until it ends, `limit` has passed, or `give_up` says so.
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

/// What a tool prints in answer to a short `question` on its input, which must also tell it to end.
pub fn answer_to(command: Command, question: &str) -> io::Result<String> {
    let mut child = Child::spawn(command)?;
    // The input stays open until the end, since a tool may drop the questions that it has not yet answered.
    let mut input = child.stdin().take().ok_or(io::ErrorKind::BrokenPipe)?;
    io::Write::write_all(&mut input, question.as_bytes())?;
    Ok(finish(child, ANSWER_TIME_LIMIT, interrupt::requested)?.output)
}

/// The first line that a tool prints, such as its version.
pub fn first_line(program: &Path, args: &[impl AsRef<OsStr>]) -> io::Result<String> {
    let mut command = Command::new(program);
    command.args(args);
    let finished = run_within(command, ANSWER_TIME_LIMIT, interrupt::requested)?;
    let line = finished.output.lines().next().unwrap_or("");
    Ok(line.trim().to_owned())
}
