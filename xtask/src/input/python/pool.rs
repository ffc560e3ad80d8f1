//! Lets threads share Python workers, and decides when another worker is worth its start.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::worker::Worker;

/// Threads wait for each other's workers this long in all before another worker starts, which costs about half as much.
const PATIENCE: Duration = Duration::from_millis(250);

/// The workers that no thread is using.
#[derive(Default)]
pub struct WorkerPool {
    state: Mutex<PoolState>,
    /// Wakes a waiting thread when a worker returns or is lost.
    changed: Condvar,
}

#[derive(Default)]
struct PoolState {
    idle: Vec<Worker>,
    /// What is left of [`PATIENCE`]. It starts at zero, since there is no worker to wait for yet.
    patience: Duration,
}

impl WorkerPool {
    fn state(&self) -> MutexGuard<'_, PoolState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives an idle worker, or `None` when it is time for the caller to start another.
    pub fn wait_for_idle(&self) -> Option<Worker> {
        let mut state = self.state();
        while state.idle.is_empty() && !state.patience.is_zero() {
            let since = Instant::now();
            let patience = state.patience;
            (state, _) = self.changed.wait_timeout(state, patience).unwrap_or_else(PoisonError::into_inner);
            state.patience = state.patience.saturating_sub(since.elapsed());
        }
        if state.idle.is_empty() {
            state.patience = PATIENCE;
        }
        state.idle.pop()
    }

    pub fn give_back(&self, worker: Worker) {
        self.state().idle.push(worker);
        self.changed.notify_one();
    }

    /// Tells the pool that a worker has ended or did not start, so that no thread waits for it.
    pub fn worker_lost(&self) {
        self.state().patience = Duration::ZERO;
        self.changed.notify_one();
    }
}
