//! Shares the cases out into shifts. A shift is one boot of one program.
//!
//! Cycle counts can depend on what ran before. So where a platform counts them, what a boot runs depends only on the
//! plan and the number of workers, never on timing. Elsewhere a worker that has finished helps the others.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use super::programs::Runnable;
use crate::base::Key;
use crate::build::Program;
use crate::config::PlatformConfig;
use crate::plan::Plan;

/// About what a simulator runs in the time of a boot. Less than this is not worth one.
const LEAST_COST: u64 = 30_000_000;
/// The same for a board, whose link is slow.
const LEAST_COST_ON_A_BOARD: u64 = 300_000;

/// A worker joins a shift only for work that would take as long as this many boots.
const BOOTS_WORTH_HELP: f64 = 5.0;

/// These two bound the memory that a worker holds: a case's cost is at least five times its bytes.
const BATCH_CASES: usize = 32;
pub const BATCH_COST: u64 = 20_000_000;

/// Cases of one test that are prepared together, by their indices.
pub struct Batch<'a> {
    pub test: usize,
    pub runnable: &'a Runnable,
    pub cases: Vec<usize>,
    pub cost: u64,
}

pub struct Shift<'a> {
    pub program: &'a Arc<Program>,
    batches: Mutex<VecDeque<Batch<'a>>>,
    cost: u64,
    start: OnceLock<Instant>,
    helpers: AtomicUsize,
}

impl<'a> Shift<'a> {
    fn new(program: &'a Arc<Program>) -> Self {
        Self { program, batches: Mutex::default(), cost: 0, start: OnceLock::new(), helpers: AtomicUsize::new(0) }
    }

    fn batches(&self) -> MutexGuard<'_, VecDeque<Batch<'a>>> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&mut self, test: usize, runnable: &'a Runnable, case: usize, cost: u64) {
        self.cost += cost;
        let mut batches = self.batches();
        match batches.back_mut() {
            Some(last) if last.test == test && last.cases.len() < BATCH_CASES && last.cost + cost <= BATCH_COST => {
                last.cases.push(case);
                last.cost += cost;
            }
            _ => batches.push_back(Batch { test, runnable, cases: vec![case], cost }),
        }
    }

    /// Its own batches in order, and then the last ones of `others` that have the same program.
    pub fn next(&self, others: &[Self]) -> Option<Batch<'a>> {
        let own = self.batches().pop_front();
        self.start.get_or_init(Instant::now);
        own.or_else(|| {
            others
                .iter()
                .filter(|other| other.program.key == self.program.key)
                .find_map(|other| other.batches().pop_back())
        })
    }

    /// An empty shift of the same program, if at the pace so far another boot pays. No cost foresees a slow reference.
    pub fn helper(&self, boot_seconds: f64) -> Option<Self> {
        let (batches, hands) = (self.batches(), self.helpers.load(Ordering::Relaxed) + 1);
        let left: u64 = batches.iter().map(|batch| batch.cost).sum();
        let pace = (self.start.get()?.elapsed().as_secs_f64() - boot_seconds) / (self.cost - left) as f64;
        let pays = batches.len() >= hands && pace * left as f64 / hands as f64 > BOOTS_WORTH_HELP * boot_seconds;
        pays.then(|| {
            self.helpers.store(hands, Ordering::Relaxed);
            Self::new(self.program)
        })
    }

    pub fn is_done(&self) -> bool {
        self.batches().is_empty()
    }
}

/// The longest first.
pub fn shifts<'a>(
    plan: &Plan,
    runnable: impl Iterator<Item = (usize, &'a Runnable)>,
    workers: usize,
    platform: &PlatformConfig,
) -> Vec<Shift<'a>> {
    let (mut positions, mut programs) = (HashMap::<Key, usize>::new(), Vec::<Vec<(usize, &Runnable)>>::new());
    for (test, runnable) in runnable {
        let position = *positions.entry(runnable.kernel.key).or_insert(programs.len());
        programs.resize_with(positions.len(), Vec::new);
        programs[position].push((test, runnable));
    }
    let least = platform.most_sessions().map_or(LEAST_COST, |_| LEAST_COST_ON_A_BOARD);
    let mut all = Vec::new();
    for tests in programs {
        let cases = |test: usize| plan.tests[test].cases.iter().enumerate().filter(|(_, case)| case.skip.is_none());
        let total: u64 = tests.iter().flat_map(|(test, _)| cases(*test)).map(|(_, case)| case.cost).sum();
        let mut shifts: Vec<Shift<'_>> =
            (0..(total / least).clamp(1, workers as u64)).map(|_| Shift::new(&tests[0].1.kernel)).collect();
        for (test, runnable) in tests {
            for (index, case) in cases(test) {
                let Some(lightest) = shifts.iter_mut().min_by_key(|shift| shift.cost) else { continue };
                lightest.add(test, runnable, index, case.cost);
            }
        }
        all.extend(shifts.into_iter().filter(|shift| !shift.is_done()));
    }
    all.sort_by_key(|shift| std::cmp::Reverse(shift.cost));
    all
}
