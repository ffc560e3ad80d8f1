//! A [`Link`] carries a session's bytes to and from the target, and a [`Termination`] says why it no longer can.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use crate::base::text;
use crate::config::LogRule;

/// Why a target will send nothing more.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Termination {
    pub message: String,
    /// What the simulator, the gdb server or make has printed.
    pub log: String,
    /// Whether the message comes from one of the platform's `errors`.
    pub is_explained: bool,
    /// Whether the code under test is to blame.
    pub is_trap: bool,
    /// Whether something outside has ended the target, so that another boot may well succeed.
    pub is_killed: bool,
    pub pc: Option<u32>,
    pub address: Option<u32>,
}

impl Termination {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Takes the message, the blame and the addresses from the first rule that the log matches.
    pub fn explained(mut self, rules: &[LogRule]) -> Self {
        self.log = text::without_colours(&self.log);
        for rule in rules {
            let Some(found) = rule.pattern.captures(&self.log) else { continue };
            self.message.clear();
            found.expand(&rule.message, &mut self.message);
            self.is_explained = true;
            self.is_trap = rule.is_trap;
            self.pc = found.name("pc").and_then(|digits| parse_address(digits.as_str()));
            self.address = found.name("address").and_then(|digits| parse_address(digits.as_str()));
            break;
        }
        self
    }
}

/// Reads an address in hex. A simulator may print 64 bits, of which the lower 32 count.
pub fn parse_address(digits: &str) -> Option<u32> {
    u64::from_str_radix(digits, 16).ok().map(|address| address as u32)
}

/// How a child process has ended, for a message.
pub fn describe_status(status: Option<ExitStatus>) -> String {
    match status {
        Some(status) => status.to_string(),
        None => "no status".to_owned(),
    }
}

/// Where a core was when its case ran out of time.
pub struct Hang {
    pub pc: u32,
    /// A return address in the user's code, which helps where `pc` lies in a library.
    pub caller: Option<u32>,
    /// The cycles that the case has had.
    pub cycles: Option<u64>,
}

impl Hang {
    pub fn at(pc: u32) -> Self {
        Self { pc, caller: None, cycles: None }
    }
}

/// One boot of one program. Dropping the link stops the target.
pub trait Link {
    /// Queues a job, without waiting.
    fn submit(&mut self, job: Vec<u8>);

    /// Moves bytes both ways, and gives those that arrived. It waits only briefly, and never past `deadline`.
    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Termination>;

    /// The observer's bytes that have arrived since the last call. They include all that the observer has sent before
    /// the records of the last exchange.
    fn observed(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// The time since the last call that the target did not have for its cases.
    fn overhead(&mut self) -> Duration {
        Duration::ZERO
    }

    /// Where the core of a target that hangs is. The target may be of no more use afterwards.
    fn find_hang(&mut self) -> Option<Hang> {
        None
    }

    /// The program as it runs, where the link has built it further.
    fn elf(&self) -> Option<PathBuf> {
        None
    }

    /// What the tool behind the link has printed since the last call.
    fn log(&mut self) -> String;
}

#[cfg(test)]
mod fuzzed {
    use super::Termination;

    #[test]
    fn any_log_is_explained_or_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let gvsoc = crate::config::Project::find(folder.path()).unwrap().platform("gvsoc").unwrap();
        let logs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/gvsoc-logs")).unwrap();
        let mut logs: Vec<Vec<u8>> = logs.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
        logs.sort();
        crate::base::fuzz::mutations(&logs.iter().map(Vec::as_slice).collect::<Vec<_>>(), |log| {
            let termination = Termination { log: String::from_utf8_lossy(log).into(), ..Termination::new("it ended") }
                .explained(&gvsoc.errors);
            assert!(termination.message != "it ended" || !termination.is_trap);
        });
    }
}
