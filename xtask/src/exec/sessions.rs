//! The live programs of one executor: its own, and the other flavors of the same kernels.

use std::collections::HashMap;
use std::sync::Arc;

use super::Environment;
use crate::base::Key;
use crate::build::Program;
use crate::platform::{Flow, Job, Outcome, Session, Subjects};

/// A program, and what the observer watches of it.
#[derive(Clone, Copy)]
pub struct Watched<'p> {
    pub program: &'p Arc<Program>,
    pub subjects: Subjects,
}

impl<'p> Watched<'p> {
    /// The program as it runs for a verdict.
    pub fn judged(environment: &Environment<'_>, program: &'p Arc<Program>) -> Self {
        let mut subjects = environment.observer.map_or(Subjects::NONE, |observer| observer.subjects);
        subjects.blocks |= environment.strengths.is_some_and(|strengths| strengths.wants_blocks_of(program.key));
        Self { program, subjects }
    }

    pub fn key(&self) -> (Key, Subjects) {
        (self.program.key, self.subjects)
    }
}

pub struct Sessions<'a> {
    environment: &'a Environment<'a>,
    /// The program that has run last, or that the executor was started for.
    current: (Key, Subjects),
    by_program: HashMap<(Key, Subjects), Session<'a>>,
}

impl<'a> Sessions<'a> {
    /// Starts a program at once, so that it boots while its first cases are prepared.
    pub fn start(environment: &'a Environment<'a>, watched: Watched<'_>) -> Self {
        let mut sessions = Self { environment, current: watched.key(), by_program: HashMap::new() };
        sessions.session(watched).warm_up();
        sessions
    }

    fn session(&mut self, watched: Watched<'_>) -> &mut Session<'a> {
        let Environment { platform, observer, .. } = self.environment;
        self.by_program.entry(watched.key()).or_insert_with(|| {
            let observer = observer.map(|observer| observer.watching(watched.subjects));
            platform.observed_session(watched.program.clone(), observer)
        })
    }

    /// Gives back the board, on a platform that has boards. The next job takes one again.
    pub fn release_board(&mut self) {
        if self.environment.platform.config.sessions_hold_a_board()
            && let Some(session) = self.by_program.get_mut(&self.current)
        {
            session.rest();
        }
    }

    /// Runs jobs on a program, and calls `each` with their outcomes in order. All of an executor's jobs come here.
    pub fn run(&mut self, watched: Watched<'_>, jobs: &[Job<'_>], mut each: impl FnMut(usize, Outcome) -> Flow) {
        // An executor never holds two boards, since there may be only one.
        if watched.key() != self.current {
            self.release_board();
            self.current = watched.key();
        }
        let coverage = self.environment.coverage.filter(|_| watched.subjects.blocks);
        self.session(watched).run(jobs, |index, outcome| {
            if let Some(recorder) = coverage {
                recorder.add(watched.program, &outcome.observation.blocks);
            }
            each(index, outcome)
        });
    }
}
