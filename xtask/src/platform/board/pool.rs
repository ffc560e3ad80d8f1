//! Holds the boards of a run, and lends each to one session at a time.

use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::LoadableProgram;
use super::probe::Probe;
use crate::base::{Diagnostic, Result, parallel, text};
use crate::config::Board;
use crate::platform::gdb::{GdbClient, GdbError};

/// The boards of one platform. The default pool has none.
#[derive(Default)]
pub struct BoardPool {
    state: Mutex<PoolState>,
    /// Wakes the waiting threads when a board returns or drops out.
    changed: Condvar,
}

#[derive(Default)]
struct PoolState {
    idle: Vec<Probe>,
    /// The number of boards that are idle or lent.
    working: usize,
    /// Why the last board dropped out.
    last_error: Option<Diagnostic>,
}

/// A board with a program on it. Dropping this gives the board back to its pool.
pub struct BorrowedBoard<'a> {
    pool: &'a BoardPool,
    probe: Option<Probe>,
}

impl BoardPool {
    /// Opens the boards, with `virtual_copies` of each virtual board. It fails only if no board can be had.
    pub fn open(boards: &[Board], folder: &Path, virtual_copies: usize) -> Result<Self> {
        let mut wanted = Vec::new();
        for board in boards {
            let copies = if board.is_virtual() { virtual_copies } else { 1 };
            wanted.extend(std::iter::repeat_n(board, copies));
        }
        let opened: Vec<Result<Probe>> = parallel::map(&wanted, |board| Probe::open(board, folder));

        let mut idle = Vec::new();
        let mut errors = Vec::new();
        for outcome in opened {
            match outcome {
                Ok(probe) => idle.push(probe),
                Err(error) => errors.push(error),
            }
        }
        if idle.is_empty() {
            return Err(errors.swap_remove(0));
        }
        for error in &errors {
            warn_of_lost_board(error);
        }
        let state = PoolState { working: idle.len(), idle, last_error: None };
        Ok(Self { state: Mutex::new(state), changed: Condvar::new() })
    }

    fn state(&self) -> MutexGuard<'_, PoolState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a board, and loads the program. A board that cannot be loaded is out of the run.
    pub fn boot(&self, program: &LoadableProgram) -> Result<BorrowedBoard<'_>> {
        loop {
            let mut probe = self.wait_for_idle()?;
            match probe.boot(program) {
                Ok(()) => return Ok(BorrowedBoard { pool: self, probe: Some(probe) }),
                Err(error) => self.count_as_lost(error),
            }
        }
    }

    fn wait_for_idle(&self) -> Result<Probe> {
        let waited = self.changed.wait_while(self.state(), |state| state.idle.is_empty() && state.working > 0);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        match state.idle.pop() {
            Some(probe) => Ok(probe),
            None => Err(state.last_error.clone().unwrap_or_else(|| Diagnostic::new("there is no board"))),
        }
    }

    fn count_as_lost(&self, error: Diagnostic) {
        let mut state = self.state();
        state.working -= 1;
        if state.working > 0 {
            warn_of_lost_board(&error);
        }
        state.last_error = Some(error);
        self.changed.notify_all();
    }
}

fn warn_of_lost_board(error: &Diagnostic) {
    text::warn(&format!("going on without {}", error.message));
}

impl BorrowedBoard<'_> {
    pub fn probe(&mut self) -> &mut Probe {
        self.probe.as_mut().expect("only dropping takes the probe")
    }

    pub(super) fn client(&mut self) -> Result<&mut GdbClient, GdbError> {
        self.probe().client()
    }

    /// The core must be halted. If a breakpoint cannot be cleared, the next boot starts on a new connection.
    pub fn clear_breakpoints(&mut self, addresses: &[u32]) {
        let clear_all = |client: &mut GdbClient| addresses.iter().try_for_each(|at| client.clear_breakpoint(*at));
        if self.client().and_then(clear_all).is_err() {
            self.probe().disconnect();
        }
    }
}

impl Drop for BorrowedBoard<'_> {
    fn drop(&mut self) {
        if let Some(probe) = self.probe.take() {
            self.pool.state().idle.push(probe);
        }
        self.pool.changed.notify_all();
    }
}
