//! Runs jobs as applications of the PULP SDK, as many at a time as fit, and reads their records from the console.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use object::{Object, ObjectSymbol};

use super::Job;
use super::link::{Link, Termination, describe_status};
use crate::base::process::{Child, wait_for};
use crate::base::{Diagnostic, Result};
use crate::build::Application;
use crate::config::Sdk;

/// The memory that `malloc` has, beside the buffers of the largest case.
const HEAP_BYTES: usize = 4096;
/// An application gets this much memory even if its jobs fill the budget.
const LEAST_MEMORY_BYTES: usize = 16;
/// A frame is this text, bytes in hex, and a closing brace. The other side is harness-c/ports/console.c.
const FRAME_START: &str = "XC{";
/// A frame stands within this many bytes of its line's end.
const KEPT_LINE_BYTES: usize = 512;

/// The link to a target that the PULP SDK builds for and starts. The jobs are compiled into the application.
pub struct Console<'a> {
    sdk: &'a Sdk,
    /// The object file with the kernels and their stubs.
    tests: PathBuf,
    /// The bytes that one application may use for its jobs and their buffers.
    budget: usize,
    /// The harness keeps a copy of the statics, to reset them.
    statics_bytes: usize,
    unsent: VecDeque<Vec<u8>>,
    running: Option<RunningApplication<'a>>,
    /// The time that was spent on building since [`Link::overhead`] last asked.
    build_time: Duration,
}

/// An application that make is building or running.
struct RunningApplication<'a> {
    make: Child,
    application: Application<'a>,
    /// When make started. It is absent once the first frame has come.
    building_since: Option<Instant>,
    frames: Frames,
}

/// Picks the frames out of the console's text.
#[derive(Default)]
struct Frames {
    line: Vec<u8>,
    /// Whether the empty frame has come, with which an application ends.
    has_ended: bool,
}

impl Frames {
    /// Gives the bytes of the frames whose lines `text` completes.
    fn push(&mut self, text: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for piece in text.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            self.line.drain(..self.line.len().saturating_sub(KEPT_LINE_BYTES));
            if !piece.ends_with(b"\n") {
                continue;
            }
            if let Some(frame) = frame_in(&String::from_utf8_lossy(&self.line)) {
                self.has_ended |= frame.is_empty();
                bytes.extend(frame);
            }
            self.line.clear();
        }
        bytes
    }
}

/// A kernel's text, or a simulator's prefix, may stand before the frame in its line.
fn frame_in(line: &str) -> Option<Vec<u8>> {
    let (_, rest) = line.rsplit_once(FRAME_START)?;
    let (digits, _) = rest.split_once('}')?;
    hex::decode(digits).ok()
}

impl<'a> Console<'a> {
    pub fn new(sdk: &'a Sdk, tests: &Path, budget: u32) -> Result<Self> {
        let bytes = std::fs::read(tests).map_err(|error| Diagnostic::io("read", tests, error))?;
        let file = object::File::parse(&*bytes).map_err(|error| Diagnostic::io("read", tests, error))?;
        let address = |name: &str| file.symbol_by_name(name).map_or(0, |symbol| symbol.address() as usize);
        Ok(Self {
            sdk,
            tests: tests.to_owned(),
            budget: budget as usize,
            statics_bytes: address("xc_statics_end") - address("xc_statics_start"),
            unsent: VecDeque::new(),
            running: None,
            build_time: Duration::ZERO,
        })
    }

    /// Starts an application with as many jobs as fit. The first job is always taken: if it is too large, the harness
    /// says so.
    fn start_application(&mut self) -> Result<RunningApplication<'a>> {
        let mut jobs = Vec::new();
        let mut memory = 0;
        while let Some(job) = self.unsent.front() {
            let needed = memory.max(Job::memory_bytes(job) + HEAP_BYTES);
            if !jobs.is_empty() && jobs.len() + job.len() + needed > self.budget {
                break;
            }
            jobs.extend_from_slice(job);
            self.unsent.pop_front();
            let available = self.budget.saturating_sub(jobs.len()).max(LEAST_MEMORY_BYTES);
            memory = needed.min(available);
        }
        let application = Application::new(self.sdk, Some(&self.tests), &jobs, memory + self.statics_bytes)?;
        let command = application.make(&["clean", "all", "run"]);
        let make = Child::spawn(command).map_err(|error| Diagnostic::io("run", Sdk::make().name(), error))?;
        Ok(RunningApplication { make, application, building_since: Some(Instant::now()), frames: Frames::default() })
    }

    fn termination(&mut self, message: String) -> Termination {
        Termination { log: self.log(), ..Termination::new(message) }
    }
}

impl Link for Console<'_> {
    fn submit(&mut self, job: Vec<u8>) {
        self.unsent.push_back(job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Termination> {
        let entered = Instant::now();
        let unfinished = self.running.take().filter(|running| !running.frames.has_ended);
        let running = match unfinished {
            Some(running) => running,
            None if self.unsent.is_empty() => return Err(Termination::new("the application ended")),
            None => self.start_application().map_err(|error| Termination::new(error.summary()))?,
        };
        let running = self.running.insert(running);

        wait_for(running.make.output().as_slice(), &[], deadline);
        let has_ended = running.make.has_ended();
        let text = running.make.read_output();
        let bytes = running.frames.push(&text);
        if has_ended && text.is_empty() {
            let status = describe_status(running.make.kill());
            return Err(self.termination(format!("make ended ({status})")));
        }
        if let Some(since) = running.building_since {
            let limit = self.sdk.build_seconds;
            if since.elapsed().as_secs_f64() > limit {
                return Err(self.termination(format!("the application did not start within `build_seconds = {limit}`")));
            }
            self.build_time += entered.elapsed();
            if !bytes.is_empty() {
                running.building_since = None;
            }
        }
        Ok(bytes)
    }

    fn overhead(&mut self) -> Duration {
        std::mem::take(&mut self.build_time)
    }

    fn elf(&self) -> Option<PathBuf> {
        self.running.as_ref()?.application.elf()
    }

    fn log(&mut self) -> String {
        let Some(running) = &mut self.running else { return String::new() };
        let log = running.make.take_log();
        log.split_inclusive('\n').filter(|line| !line.contains(FRAME_START)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_found_among_other_text() {
        let mut frames = Frames::default();
        assert_eq!(frames.push(b"CC a.c\n# [STDOUT-CL0_PE0] XC{01ff}\r\nno newline XC{ XC{0"), [1, 255]);
        assert_eq!(frames.push(b"2}\nXC{0\nXC{zz}\n"), [2]);
        assert!(!frames.has_ended);
        frames.push(b"XC{}\n");
        assert!(frames.has_ended);
    }
}

#[cfg(test)]
mod frames {
    use super::Frames;

    #[test]
    fn where_the_text_is_cut_does_not_matter() {
        crate::base::fuzz::mutations(&[b"[core 0] XC{0011aaff}\nnoise XC{ XC{02}\r\nXC{}\n"], |text| {
            let mut frames = Frames::default();
            let by_pieces: Vec<u8> = text.chunks(3).flat_map(|piece| frames.push(piece)).collect();
            assert_eq!(by_pieces, Frames::default().push(text));
        });
    }
}
