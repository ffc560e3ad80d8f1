//! Shares the cases out into shifts. A shift is one boot of one program.
//!
//! What a shift holds depends only on the plan and the number of workers, never on timing. Cycle counts can
//! depend on what ran before, so this is what makes them repeat.

use std::collections::HashMap;

use super::programs::Runnable;
use crate::base::Key;
use crate::config::PlatformConfig;
use crate::plan::Plan;

/// About what a simulator runs in the time of a boot. Less than this is not worth one.
const LEAST_COST: u64 = 30_000_000;
/// The same for a board, whose link is slow.
const LEAST_COST_ON_A_BOARD: u64 = 300_000;

#[derive(Default)]
pub struct Shift<'a> {
    /// Each test's index and programs, and the indices of its cases.
    pub parts: Vec<(usize, &'a Runnable, Vec<usize>)>,
    cost: u64,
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
            (0..(total / least).clamp(1, workers as u64)).map(|_| Shift::default()).collect();
        for (test, runnable) in tests {
            for (index, case) in cases(test) {
                let Some(lightest) = shifts.iter_mut().min_by_key(|shift| shift.cost) else { continue };
                lightest.cost += case.cost;
                match lightest.parts.last_mut() {
                    Some((last, _, indices)) if *last == test => indices.push(index),
                    _ => lightest.parts.push((test, runnable, vec![index])),
                }
            }
        }
        all.extend(shifts.into_iter().filter(|shift| !shift.parts.is_empty()));
    }
    all.sort_by_key(|shift| std::cmp::Reverse(shift.cost));
    all
}
