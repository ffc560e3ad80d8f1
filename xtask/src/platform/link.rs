//! The seam between a session and whatever carries its bytes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::base::text;
use crate::config::LogRule;

/// Why a target will say no more.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ending {
    pub message: String,
    /// The tool's own words.
    pub log: String,
    /// Whether the code under test is to blame.
    pub is_trap: bool,
    /// Whether something outside has ended it, so that another boot may well succeed.
    pub is_killed: bool,
    pub pc: Option<u32>,
    pub address: Option<u32>,
}

impl Ending {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Takes its meaning from the first rule that the log matches.
    pub fn explained(self, rules: &[LogRule]) -> Self {
        let log = text::without_colours(&self.log);
        let Some((rule, found)) = rules.iter().find_map(|rule| Some((rule, rule.pattern.captures(&log)?))) else {
            return Self { log, ..self };
        };
        let number = |name: &str| u64::from_str_radix(found.name(name)?.as_str(), 16).ok().map(|number| number as u32);
        let (pc, address, mut message) = (number("pc"), number("address"), String::new());
        found.expand(&rule.message, &mut message);
        Self { message, is_trap: rule.is_trap, pc, address, log, ..self }
    }
}

/// One boot of one program. Dropping it stops the target.
pub trait Link {
    /// Queues a job, without waiting.
    fn submit(&mut self, job: Vec<u8>);

    /// Moves bytes both ways, and gives those that arrived. It waits only briefly, and never past `deadline`.
    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Ending>;

    /// The time since the last call that the target did not have for its cases.
    fn overhead(&mut self) -> Duration {
        Duration::ZERO
    }

    /// Where a target that hangs is.
    fn find_pc(&mut self) -> Option<u32> {
        None
    }

    /// The program as it runs, where the link has built it further.
    fn elf(&self) -> Option<PathBuf> {
        None
    }

    fn log(&mut self) -> String;
}

#[cfg(test)]
mod fuzzed {
    use super::Ending;

    #[test]
    fn any_log_is_explained_or_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let gvsoc = crate::config::Project::find(folder.path()).unwrap().platform("gvsoc").unwrap();
        let logs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/gvsoc-logs")).unwrap();
        let mut logs: Vec<Vec<u8>> = logs.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
        logs.sort();
        crate::base::fuzz::mutations(&logs.iter().map(Vec::as_slice).collect::<Vec<_>>(), |log| {
            let ending =
                Ending { log: String::from_utf8_lossy(log).into(), ..Ending::new("it ended") }.explained(&gvsoc.errors);
            assert!(ending.message != "it ended" || !ending.is_trap);
        });
    }
}
