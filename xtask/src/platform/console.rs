//! Runs jobs as applications of the PULP SDK, as many at a time as fit, and reads their records from the console.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use object::{Object, ObjectSymbol};

use super::Job;
use super::link::{Ending, Link};
use crate::base::process::{Child, wait_for};
use crate::base::{Diagnostic, Result};
use crate::build::Application;
use crate::config::Sdk;

/// What `malloc` has, beside the buffers of the largest case.
const HEAP_BYTES: usize = 4096;

struct Run<'a> {
    make: Child,
    application: Application<'a>,
    /// When make started, until the first frame has come.
    building_since: Option<Instant>,
    frames: Frames,
}

pub struct Console<'a> {
    sdk: &'a Sdk,
    tests: PathBuf,
    budget: usize,
    /// The harness keeps a copy of the statics, to reset them.
    statics: usize,
    unsent: VecDeque<Vec<u8>>,
    run: Option<Run<'a>>,
    building: Duration,
}

/// Picks `XC{hex}` out of the console's text.
#[derive(Default)]
struct Frames {
    line: Vec<u8>,
    has_ended: bool,
}

impl Frames {
    fn push(&mut self, text: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for piece in text.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            self.line.drain(..self.line.len().saturating_sub(512));
            if piece.ends_with(b"\n") {
                let frame = Self::of_line(&String::from_utf8_lossy(&std::mem::take(&mut self.line)));
                self.has_ended |= frame.as_ref().is_some_and(Vec::is_empty);
                bytes.extend(frame.unwrap_or_default());
            }
        }
        bytes
    }

    /// A kernel's text, or a simulator's prefix, may stand before it.
    fn of_line(line: &str) -> Option<Vec<u8>> {
        hex::decode(line.rsplit_once("XC{")?.1.split_once('}')?.0).ok()
    }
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
            statics: address("xc_statics_end") - address("xc_statics_start"),
            unsent: VecDeque::new(),
            run: None,
            building: Duration::ZERO,
        })
    }

    /// The first job is always taken. If it is too large, the harness says so.
    fn start(&mut self) -> Result<Run<'a>> {
        let (mut jobs, mut memory) = (Vec::new(), 0);
        while let Some(job) = self.unsent.front() {
            let needed = memory.max(Job::memory_bytes(job) + HEAP_BYTES);
            if !jobs.is_empty() && jobs.len() + job.len() + needed > self.budget {
                break;
            }
            jobs.extend(self.unsent.pop_front().unwrap_or_default());
            memory = needed.min(self.budget.saturating_sub(jobs.len()).max(16));
        }
        let application = Application::new(self.sdk, Some(&self.tests), &jobs, memory + self.statics)?;
        let make = Child::spawn(application.make(&["clean", "all", "run"]));
        let make = make.map_err(|error| Diagnostic::io("run", Sdk::make().name(), error))?;
        Ok(Run { make, application, building_since: Some(Instant::now()), frames: Frames::default() })
    }
}

impl Link for Console<'_> {
    fn submit(&mut self, job: Vec<u8>) {
        self.unsent.push_back(job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Ending> {
        let entered = Instant::now();
        let run = match self.run.take().filter(|run| !run.frames.has_ended) {
            Some(run) => run,
            None if self.unsent.is_empty() => return Err(Ending::new("the application ended")),
            None => self.start().map_err(|error| Ending::new(error.summary()))?,
        };
        let run = self.run.insert(run);
        wait_for(run.make.output().as_slice(), &[], deadline);
        let has_ended = run.make.has_ended();
        let text = run.make.read_output();
        let bytes = run.frames.push(&text);
        let ending = match run.building_since {
            _ if has_ended && text.is_empty() => {
                format!("make ended ({})", run.make.kill().map_or("no status".to_owned(), |status| status.to_string()))
            }
            Some(since) if since.elapsed().as_secs_f64() > self.sdk.build_seconds => {
                format!("the application did not start within `build_seconds = {}`", self.sdk.build_seconds)
            }
            building => {
                self.building += building.map_or(Duration::ZERO, |_| entered.elapsed());
                run.building_since = building.filter(|_| bytes.is_empty());
                return Ok(bytes);
            }
        };
        Err(Ending { log: self.log(), ..Ending::new(ending) })
    }

    fn overhead(&mut self) -> Duration {
        std::mem::take(&mut self.building)
    }

    fn elf(&self) -> Option<PathBuf> {
        self.run.as_ref()?.application.elf()
    }

    fn log(&mut self) -> String {
        let log = self.run.as_mut().map(|run| run.make.take_log()).unwrap_or_default();
        log.split_inclusive('\n').filter(|line| !line.contains("XC{")).collect()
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
