//! The link to a simulator or a host process, which reads the named pipe `jobs` and writes `records`.
//!
//! Each process runs in a folder of its own, where those pipes lie. The observer writes to a third, `observations`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, Mode, OFlags};

use super::detours::with_detours;
use super::link::{Hang, Link, Termination, describe_status, parse_address};
use super::{Observer, qemu};
use crate::arch::Core;
use crate::base::process::{Child, wait_for};
use crate::base::scratch::Scratch;
use crate::base::{Diagnostic, Result, files};
use crate::config::{Launch, PlatformConfig, word_for_core};

const PIPE_BYTES: usize = 1 << 20;
/// How long a simulator may take to say where its pc is.
const FIND_PC_TIME: Duration = Duration::from_secs(1);

pub struct Pipes<'a> {
    child: Child,
    /// How the simulator was started. A host process and a test bench have no launch.
    launch: Option<&'a Launch>,
    jobs: File,
    records: File,
    observations: Option<File>,
    unsent: VecDeque<u8>,
    folder: Scratch,
}

/// The pipe is open for both reading and writing, so that neither side waits for the other to open it.
fn named_pipe(path: &Path) -> io::Result<File> {
    rustix::fs::mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
    let pipe = rustix::fs::open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    // A larger pipe only saves wake-ups.
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe, PIPE_BYTES);
    Ok(pipe.into())
}

fn read_waiting(pipe: &File) -> Vec<u8> {
    let mut bytes = Vec::new();
    // The read ends with "would block", and keeps what came before.
    let _ = pipe.take(PIPE_BYTES as u64).read_to_end(&mut bytes);
    bytes
}

/// The program and the arguments that make the platform's simulator this core. `{elf}` and `{dir}` remain in them.
pub fn simulator_command(platform: &PlatformConfig, launch: &Launch, core: &Core) -> Result<(PathBuf, Vec<String>)> {
    let program = launch.tool.for_arch(core.isa.arch).require()?;
    let mut args: Vec<String> = launch.args(&program).iter().map(|arg| word_for_core(arg, core)).collect();
    if platform.chooses_qemu_cpu() {
        args.extend(qemu::cpu_args(&program, core));
    }
    Ok((program, args))
}

impl<'a> Pipes<'a> {
    /// Starts the platform's simulator as this `core`, or where the platform has none the program `elf` itself.
    pub fn start(platform: &'a PlatformConfig, elf: &Path, core: &Core, observer: Option<&Observer>) -> Result<Self> {
        let launch = platform.launch();
        let folder = Scratch::new()?;
        let observer_args = observer.map(|observer| observer.prepare(platform, elf, folder.path())).transpose()?;
        let (executable, args) = match launch {
            Some(launch) => simulator_command(platform, launch, core)?,
            None => (elf.to_owned(), Vec::new()),
        };
        let own_elf = folder.path().join("program.elf");
        match with_detours(platform, core, elf)? {
            Some(patched) => files::write_bytes(&own_elf, patched)?,
            None => symlink(elf, &own_elf).map_err(|error| Diagnostic::io("write", &own_elf, error))?,
        }
        let filled_in = |arg: &String| {
            arg.replace("{elf}", &own_elf.to_string_lossy()).replace("{dir}", &folder.path().to_string_lossy())
        };
        let args: Vec<String> = args.iter().map(filled_in).chain(observer_args.into_iter().flatten()).collect();
        let started = Self::spawn(launch, &executable, &args, observer.is_some(), folder);
        started.map_err(|error| Diagnostic::io("start", &executable, error))
    }

    /// Makes the pipes in `folder`, and starts `executable` there.
    pub(super) fn spawn(
        launch: Option<&'a Launch>,
        executable: &Path,
        args: &[String],
        is_observed: bool,
        folder: Scratch,
    ) -> io::Result<Self> {
        let jobs = named_pipe(&folder.path().join("jobs"))?;
        let records = named_pipe(&folder.path().join("records"))?;
        let observations = is_observed.then(|| named_pipe(&folder.path().join("observations"))).transpose()?;
        let mut command = Command::new(executable);
        command.current_dir(folder.path()).args(args);
        let child = Child::spawn(command)?;
        Ok(Self { child, launch, jobs, records, observations, unsent: VecDeque::new(), folder })
    }

    /// Asks the process to end, and gives the file of this name that the process writes as it does.
    pub(super) fn last_words(&mut self, name: &str, patience: Duration) -> Option<Vec<u8>> {
        self.child.ask_to_end();
        self.child.wait_until(Instant::now() + patience, || false)?;
        std::fs::read(self.folder.path().join(name)).ok()
    }

    fn termination(&mut self) -> Termination {
        let status = self.child.kill();
        let is_killed = status.is_some_and(|status| matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM)));
        let who = if self.launch.is_some() { "simulator" } else { "process" };
        let message = format!("the {who} ended ({})", describe_status(status));
        Termination { log: self.log(), is_killed, ..Termination::new(message) }
    }
}

impl Link for Pipes<'_> {
    fn submit(&mut self, job: Vec<u8>) {
        self.unsent.extend(&job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Termination> {
        while let Ok(sent @ 1..) = self.jobs.write(self.unsent.as_slices().0) {
            self.unsent.drain(..sent);
        }
        let mut readable = vec![self.records.as_fd()];
        readable.extend(self.child.output());
        readable.extend(self.observations.as_ref().map(AsFd::as_fd));
        let writable = if self.unsent.is_empty() { None } else { Some(self.jobs.as_fd()) };
        wait_for(&readable, writable.as_slice(), deadline);

        let has_ended = self.child.has_ended();
        let bytes = read_waiting(&self.records);
        self.child.read_output();
        if bytes.is_empty() && has_ended { Err(self.termination()) } else { Ok(bytes) }
    }

    fn observed(&mut self) -> Vec<u8> {
        self.observations.as_ref().map(read_waiting).unwrap_or_default()
    }

    fn find_hang(&mut self) -> Option<Hang> {
        let (question, pattern) = self.launch?.find_pc.as_ref()?;
        self.child.stdin().as_mut()?.write_all(question.as_bytes()).ok()?;
        let deadline = Instant::now() + FIND_PC_TIME;
        let mut answer = Vec::new();
        while Instant::now() < deadline {
            wait_for(&[self.child.output()?], &[], deadline);
            answer.extend(self.child.read_output());
            if let Some(found) = pattern.captures(&String::from_utf8_lossy(&answer)) {
                return parse_address(found.get(1)?.as_str()).map(Hang::at);
            }
        }
        None
    }

    fn log(&mut self) -> String {
        self.child.take_log()
    }
}
