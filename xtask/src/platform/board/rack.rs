//! The boards of a run, each lent to one session at a time.

use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::image::Image;
use super::probe::Probe;
use crate::base::{Diagnostic, Result, text};
use crate::config::Board;

#[derive(Default)]
struct Shelf {
    idle: Vec<Probe>,
    /// Those that are idle or lent.
    working: usize,
    last_error: Option<Diagnostic>,
}

#[derive(Default)]
pub struct Rack {
    shelf: Mutex<Shelf>,
    changed: Condvar,
}

/// A board with a program on it. Dropping it gives the board back.
pub struct Loan<'a> {
    rack: &'a Rack,
    probe: Option<Probe>,
}

impl Rack {
    /// It fails only if no board can be had. Of a virtual board it starts `copies`.
    pub fn open(boards: &[Board], folder: &Path, copies: usize) -> Result<Self> {
        let all = boards.iter().flat_map(|board| vec![board; if board.is_virtual() { copies } else { 1 }]);
        let opened: Vec<_> = all.collect::<Vec<_>>().par_iter().map(|board| Probe::open(board, folder)).collect();
        let mut errors: Vec<Diagnostic> = opened.iter().filter_map(|probe| probe.as_ref().err().cloned()).collect();
        let idle: Vec<Probe> = opened.into_iter().flatten().collect();
        if idle.is_empty() {
            return Err(errors.swap_remove(0));
        }
        errors.iter().for_each(|error| text::warn(&format!("going on without {}", error.message)));
        Ok(Self { shelf: Mutex::new(Shelf { working: idle.len(), idle, last_error: None }), ..Self::default() })
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a board, and loads it. One that cannot be loaded is out of the run.
    pub fn boot(&self, image: &Image) -> Result<Loan<'_>> {
        loop {
            let waited = self.changed.wait_while(self.shelf(), |shelf| shelf.idle.is_empty() && shelf.working > 0);
            let mut shelf = waited.unwrap_or_else(PoisonError::into_inner);
            let Some(mut probe) = shelf.idle.pop() else {
                return Err(shelf.last_error.clone().unwrap_or_else(|| Diagnostic::new("there is no board")));
            };
            drop(shelf);
            let Err(error) = probe.boot(image) else { return Ok(Loan { rack: self, probe: Some(probe) }) };
            let mut shelf = self.shelf();
            shelf.working -= 1;
            if shelf.working > 0 {
                text::warn(&format!("going on without {}", error.message));
            }
            shelf.last_error = Some(error);
            self.changed.notify_all();
        }
    }
}

impl Loan<'_> {
    /// The core is halted. If this fails, the next boot starts on a new connection.
    pub fn clear_breakpoints(&mut self, addresses: &[u32]) {
        let probe = self.probe();
        if probe.client().and_then(|client| addresses.iter().try_for_each(|at| client.breakpoint(*at, false))).is_err()
        {
            probe.disconnect();
        }
    }

    pub fn probe(&mut self) -> &mut Probe {
        self.probe.as_mut().expect("only dropping takes the probe")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.rack.shelf().idle.extend(self.probe.take());
        self.rack.changed.notify_all();
    }
}
