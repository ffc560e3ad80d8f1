//! Shares the time or the runs of one command out among the searches of its tests, on all threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::search::Search;
use crate::base::interrupt;
use crate::exec::{Environment, Executor};

/// A search has the thread for a time within these limits. Each search should get about so many such slices.
const SHORTEST_SLICE: Duration = Duration::from_millis(60);
const LONGEST_SLICE: Duration = Duration::from_millis(500);
const SLICES_OF_A_SEARCH: u32 = 4;
/// A slice that has reached nothing new counts this many times its length against its search.
const IDLE_FACTOR: f64 = 4.0;
/// A search whose program is running already is taken even if it has had this much more time.
const BOOT_SECONDS: f64 = 0.2;

#[derive(Debug, Clone, Copy)]
pub struct CampaignLimits {
    pub time: Option<Duration>,
    /// With a number of runs, each search gets an equal share, and so does not depend on the others.
    pub runs: Option<u64>,
    /// Whether a function with few inputs is tried on all of them, even after the time is up.
    pub completes: bool,
}

/// What all searches have done so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct CampaignTally {
    pub elapsed: Duration,
    pub runs: u64,
    pub edges: usize,
    pub discoveries: usize,
}

pub struct Campaign<'c, 't> {
    pub environment: &'c Environment<'c>,
    pub searches: &'c [Search<'t>],
    pub limits: CampaignLimits,
    /// Any thread calls this after each batch. The argument gives the tally, which takes some time.
    pub listener: &'c (dyn Fn(&dyn Fn() -> CampaignTally) + Sync),
}

impl Campaign<'_, '_> {
    pub fn run(&self) -> CampaignTally {
        let started = Instant::now();
        let threads =
            rayon::current_num_threads().min(self.environment.platform.config.most_sessions().unwrap_or(usize::MAX));
        let schedule = Schedule { charges: Mutex::new(vec![0.0; self.searches.len()]) };
        let next_search = AtomicUsize::new(0);
        rayon::broadcast(|thread| match self.limits.runs {
            _ if thread.index() >= threads => {}
            Some(runs) => self.run_shares(runs, &next_search, started),
            None => self.run_slices(&schedule, threads, started),
        });
        self.tally(started)
    }

    fn tally(&self, started: Instant) -> CampaignTally {
        let mut tally = CampaignTally { elapsed: started.elapsed(), ..CampaignTally::default() };
        for summary in self.searches.iter().map(Search::summary) {
            tally.runs += summary.runs;
            tally.edges += summary.edges;
            tally.discoveries += summary.discoveries;
        }
        tally
    }

    fn may_go_on(&self, search: &Search<'_>, started: Instant) -> bool {
        let has_time = self.limits.time.is_none_or(|time| started.elapsed() < time);
        let must_complete = || {
            let summary = search.summary();
            self.limits.completes && summary.completeness.is_some() && summary.discoveries == 0
        };
        !interrupt::requested() && !search.is_over() && (has_time || must_complete())
    }

    /// Takes one search after the other through its share of the runs, each on a fresh boot.
    fn run_shares(&self, runs: u64, next_search: &AtomicUsize, started: Instant) {
        let count = self.searches.len() as u64;
        loop {
            let index = next_search.fetch_add(1, Ordering::Relaxed);
            let Some(search) = self.searches.get(index) else { return };
            let share = runs / count + u64::from((index as u64) < runs % count);
            let mut executor = None;
            while self.may_go_on(search, started)
                && let left @ 1.. = share.saturating_sub(search.summary().runs)
            {
                let executor =
                    executor.get_or_insert_with(|| Executor::start(self.environment, &search.kernel.program));
                search.step(executor, None, left);
                (self.listener)(&|| self.tally(started));
            }
        }
    }

    /// Gives slices of time to the searches that have had the least, and to those that still reach something new.
    fn run_slices(&self, schedule: &Schedule, threads: usize, started: Instant) {
        let slices = SLICES_OF_A_SEARCH * self.searches.len().div_ceil(threads).max(1) as u32;
        let slice = (self.limits.time.unwrap_or(Duration::MAX) / slices).clamp(SHORTEST_SLICE, LONGEST_SLICE);
        let mut executor: Option<Executor<'_>> = None;
        loop {
            let bonus = |index: usize| {
                let search = &self.searches[index];
                let is_running = executor.as_ref().is_some_and(|executor| executor.can_run(search.kernel));
                self.may_go_on(search, started).then_some(if is_running { BOOT_SECONDS } else { 0.0 })
            };
            let Some(index) = schedule.take(slice, bonus) else { return };
            let search = &self.searches[index];
            // The old executor goes before a new one starts, since it may hold the only board.
            executor.take_if(|executor| !executor.can_run(search.kernel));
            let executor = executor.get_or_insert_with(|| Executor::start(self.environment, &search.kernel.program));

            let slice_started = Instant::now();
            let novelties = search.summary().novelties;
            while slice_started.elapsed() < slice && self.may_go_on(search, started) {
                search.step(executor, None, u64::MAX);
                (self.listener)(&|| self.tally(started));
            }
            let factor = if search.summary().novelties > novelties { 1.0 } else { IDLE_FACTOR };
            schedule.charges()[index] += factor * slice_started.elapsed().as_secs_f64() - slice.as_secs_f64();
        }
    }
}

/// The seconds that count against each search.
struct Schedule {
    charges: Mutex<Vec<f64>>,
}

impl Schedule {
    fn charges(&self) -> MutexGuard<'_, Vec<f64>> {
        self.charges.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Chooses a search, and charges it a slice in advance. A search that has not started comes before all others.
    /// `bonus` gives nothing for a search that has ended.
    fn take(&self, slice: Duration, bonus: impl Fn(usize) -> Option<f64>) -> Option<usize> {
        let mut charges = self.charges();
        let rank = |index: usize| Some((index, charges[index] > 0.0, charges[index] - bonus(index)?));
        let ranked = (0..charges.len()).filter_map(rank);
        let (index, _, _) = ranked.min_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2)))?;
        charges[index] += slice.as_secs_f64();
        Some(index)
    }
}
