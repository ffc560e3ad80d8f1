//! The live programs of one executor: its own, and the other flavors of the same kernels.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::Key;
use crate::build::Program;
use crate::platform::{Flow, Job, Outcome, Platform, Session};

pub struct Sessions<'a> {
    platform: &'a Platform<'a>,
    /// The program that has run last, or that the executor was started for.
    current: Key,
    by_program: HashMap<Key, Session<'a>>,
}

impl<'a> Sessions<'a> {
    /// Starts `program` at once, so that it boots while its first cases are prepared.
    pub fn start(platform: &'a Platform<'a>, program: &Arc<Program>) -> Self {
        let mut session = platform.session(program.clone());
        session.warm_up();
        Self { platform, current: program.key, by_program: HashMap::from([(program.key, session)]) }
    }

    /// Gives back the board, on a platform that has boards. The next job takes one again.
    pub fn release_board(&mut self) {
        if self.platform.config.sessions_hold_a_board()
            && let Some(session) = self.by_program.get_mut(&self.current)
        {
            session.rest();
        }
    }

    /// Runs jobs on `program`, and calls `each` with their outcomes in order. Every job of an executor goes through here.
    pub fn run(&mut self, program: &Arc<Program>, jobs: &[Job<'_>], each: impl FnMut(usize, Outcome) -> Flow) {
        // An executor never holds two boards, since there may be only one.
        if program.key != self.current {
            self.release_board();
            self.current = program.key;
        }
        let session = self.by_program.entry(program.key).or_insert_with(|| self.platform.session(program.clone()));
        session.run(jobs, each);
    }
}
