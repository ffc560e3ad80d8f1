//! The seam between a session and whatever carries its bytes.

use std::time::Instant;

/// Why a target will say no more.
#[derive(Debug, Clone)]
pub struct Ending {
    pub message: String,
    /// The tool's own words.
    pub log: String,
    /// Where the code was, if the code is to blame.
    pub pc: Option<u32>,
}

impl Ending {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), log: String::new(), pc: None }
    }
}

/// One boot of one program. Dropping it stops the target.
pub trait Link {
    /// Queues a job, without waiting.
    fn submit(&mut self, job: Vec<u8>);

    /// Moves bytes both ways, and gives those that arrived. It waits only briefly, and never past `deadline`.
    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Ending>;

    /// Where a target that hangs is.
    fn find_pc(&mut self) -> Option<u32>;

    fn log(&mut self) -> String;
}
