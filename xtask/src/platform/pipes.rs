//! A simulator or host process that reads the named pipe `jobs` and writes `records`, in a folder of its own.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, Mode, OFlags};

use super::link::{Ending, Link};
use crate::base::process::{Child, wait_for};
use crate::base::scratch::Scratch;
use crate::base::{Diagnostic, Result};
use crate::config::Launch;

const PIPE_BYTES: usize = 1 << 20;

pub struct Pipes<'a> {
    child: Child,
    launch: Option<&'a Launch>,
    jobs: File,
    records: File,
    unsent: VecDeque<u8>,
    _folder: Scratch,
}

/// Open for both reading and writing, so that neither side waits for the other to open it.
fn named_pipe(path: &Path) -> io::Result<File> {
    rustix::fs::mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
    let pipe = rustix::fs::open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    // A larger pipe only saves wake-ups.
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe, PIPE_BYTES);
    Ok(pipe.into())
}

impl<'a> Pipes<'a> {
    /// Without `launch`, the program is started itself.
    pub fn start(launch: Option<&'a Launch>, elf: &Path) -> Result<Self> {
        let folder = Scratch::new()?;
        let program = launch.map_or(Ok(elf.to_owned()), |launch| launch.tool.require())?;
        let start = || {
            let own_elf = folder.path().join("program.elf");
            std::os::unix::fs::symlink(elf, &own_elf)?;
            let pipes = (named_pipe(&folder.path().join("jobs"))?, named_pipe(&folder.path().join("records"))?);
            let fill = |arg: &String| {
                arg.replace("{elf}", &own_elf.to_string_lossy()).replace("{dir}", &folder.path().to_string_lossy())
            };
            let mut command = Command::new(&program);
            command.args(launch.iter().flat_map(|launch| launch.args(&program)).map(fill)).current_dir(folder.path());
            io::Result::Ok((Child::spawn(command)?, pipes))
        };
        let (child, (jobs, records)) = start().map_err(|error| Diagnostic::io("start", &program, error))?;
        Ok(Self { child, launch, jobs, records, unsent: VecDeque::new(), _folder: folder })
    }

    fn ending(&mut self) -> Ending {
        let status = self.child.kill();
        let is_killed = status.is_some_and(|status| matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM)));
        let status = status.map_or("no status".to_owned(), |status| status.to_string());
        let who = if self.launch.is_some() { "simulator" } else { "process" };
        Ending { log: self.log(), is_killed, ..Ending::new(format!("the {who} ended ({status})")) }
    }
}

impl Link for Pipes<'_> {
    fn submit(&mut self, job: Vec<u8>) {
        self.unsent.extend(&job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Ending> {
        while let Ok(sent @ 1..) = self.jobs.write(self.unsent.as_slices().0) {
            self.unsent.drain(..sent);
        }
        let readable: Vec<_> = self.child.output().into_iter().chain([self.records.as_fd()]).collect();
        wait_for(&readable, (!self.unsent.is_empty()).then(|| self.jobs.as_fd()).as_slice(), deadline);
        let has_ended = self.child.has_ended();
        let mut bytes = Vec::new();
        // It ends with "would block", and keeps what came before.
        let _ = (&self.records).take(PIPE_BYTES as u64).read_to_end(&mut bytes);
        self.child.read_output();
        if bytes.is_empty() && has_ended { Err(self.ending()) } else { Ok(bytes) }
    }

    fn find_pc(&mut self) -> Option<u32> {
        let (question, pattern) = self.launch?.find_pc.as_ref()?;
        self.child.stdin().as_mut()?.write_all(question.as_bytes()).ok()?;
        let (deadline, mut answer) = (Instant::now() + Duration::from_secs(1), Vec::new());
        while Instant::now() < deadline {
            wait_for(&[self.child.output()?], &[], deadline);
            answer.extend(self.child.read_output());
            if let Some(found) = pattern.captures(&String::from_utf8_lossy(&answer)) {
                return u64::from_str_radix(found.get(1)?.as_str(), 16).ok().map(|pc| pc as u32);
            }
        }
        None
    }

    fn log(&mut self) -> String {
        self.child.take_log()
    }
}
