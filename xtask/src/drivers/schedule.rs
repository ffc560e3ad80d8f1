//! Shares the kernels' cases out into boot queues. A boot queue is what one boot of one program runs.
//!
//! Cycle counts can depend on what ran before. So the queues depend only on the plan and the number of threads, never
//! on timing. Where no cycles are counted, a thread that has finished may take batches from the others' queues.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use crate::base::Key;
use crate::build::Program;
use crate::config::PlatformConfig;
use crate::plan::{Case, KernelTest};
use crate::programs::{BuiltKernel, BuiltPlan};

/// A simulator runs about this much in the time of a boot. Less work than this is not worth a boot of its own.
const COST_OF_A_BOOT: u64 = 30_000_000;
/// The same for a platform whose cases are slow beside its boots, as those of a board or of an RTL core are.
const COST_OF_A_CHEAP_BOOT: u64 = 300_000;

/// A thread helps with a queue only if its share of the work would take as long as this many boots.
const BOOTS_WORTH_HELP: f64 = 5.0;

/// The most cases in a batch.
const BATCH_CASES: usize = 32;
/// The most cost of a batch. This bounds the memory that a thread holds: a case costs at least five times its bytes.
pub const BATCH_COST: u64 = 20_000_000;

/// Cases of one test that are prepared together.
pub struct Batch<'a> {
    pub test: &'a KernelTest,
    pub kernel: &'a BuiltKernel,
    pub cases: Vec<&'a Case>,
    pub cost: u64,
}

/// One case to schedule.
struct Item<'a> {
    test: &'a KernelTest,
    kernel: &'a BuiltKernel,
    case: &'a Case,
}

pub struct BootQueue<'a> {
    pub program: &'a Arc<Program>,
    batches: Mutex<VecDeque<Batch<'a>>>,
    /// The cost of all the cases that the queue has ever had.
    total_cost: u64,
    /// When the first batch was taken.
    started: OnceLock<Instant>,
    /// How many threads have come to help.
    helpers: AtomicUsize,
}

impl<'a> BootQueue<'a> {
    fn new(program: &'a Arc<Program>) -> Self {
        Self {
            program,
            batches: Mutex::default(),
            total_cost: 0,
            started: OnceLock::new(),
            helpers: AtomicUsize::new(0),
        }
    }

    fn batches(&self) -> MutexGuard<'_, VecDeque<Batch<'a>>> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&mut self, Item { test, kernel, case }: Item<'a>) {
        self.total_cost += case.cost;
        let mut batches = self.batches();
        let has_room = |batch: &Batch<'_>| batch.cases.len() < BATCH_CASES && batch.cost + case.cost <= BATCH_COST;
        match batches.back_mut() {
            Some(last) if std::ptr::eq(last.kernel, kernel) && has_room(last) => {
                last.cases.push(case);
                last.cost += case.cost;
            }
            _ => batches.push_back(Batch { test, kernel, cases: vec![case], cost: case.cost }),
        }
    }

    /// Gives the queue's own batches in order, and then the last batches of those `others` that have the same program.
    pub fn next_batch(&self, others: &[Self]) -> Option<Batch<'a>> {
        let own = self.batches().pop_front();
        self.started.get_or_init(Instant::now);
        let mut of_same_program = others.iter().filter(|other| other.program.key == self.program.key);
        own.or_else(|| of_same_program.find_map(|other| other.batches().pop_back()))
    }

    /// Gives an empty queue for the same program, if another boot pays. That is judged by the pace so far, since no
    /// cost foresees a slow reference.
    pub fn queue_for_helper(&self, boot_seconds: f64) -> Option<Self> {
        let batches = self.batches();
        let helpers = self.helpers.load(Ordering::Relaxed) + 1;
        let cost_left: u64 = batches.iter().map(|batch| batch.cost).sum();
        let seconds_so_far = self.started.get()?.elapsed().as_secs_f64() - boot_seconds;
        let seconds_left = seconds_so_far / (self.total_cost - cost_left) as f64 * cost_left as f64;
        let pays = batches.len() >= helpers && seconds_left / helpers as f64 > BOOTS_WORTH_HELP * boot_seconds;
        if !pays {
            return None;
        }
        self.helpers.store(helpers, Ordering::Relaxed);
        Some(Self::new(self.program))
    }

    pub fn is_empty(&self) -> bool {
        self.batches().is_empty()
    }
}

/// Gives the queues for all the kernels of a plan. The longest queue comes first, so that it starts first.
pub fn boot_queues<'a>(plan: &'a BuiltPlan<'a>, threads: usize, platform: &PlatformConfig) -> Vec<BootQueue<'a>> {
    let cost_of_a_boot = if platform.boots_cheaply() { COST_OF_A_CHEAP_BOOT } else { COST_OF_A_BOOT };
    let mut all = Vec::new();
    for items in by_program(plan) {
        let program = &items[0].kernel.program;
        let cost: u64 = items.iter().map(|item| item.case.cost).sum();
        let boots = (cost / cost_of_a_boot).clamp(1, threads as u64);
        let mut queues: Vec<BootQueue<'a>> = (0..boots).map(|_| BootQueue::new(program)).collect();
        for item in items {
            if let Some(lightest) = queues.iter_mut().min_by_key(|queue| queue.total_cost) {
                lightest.add(item);
            }
        }
        all.extend(queues.into_iter().filter(|queue| !queue.is_empty()));
    }
    all.sort_by_key(|queue| std::cmp::Reverse(queue.total_cost));
    all
}

/// Gives the cases to run in the plan's order, in one group for each program.
fn by_program<'a>(plan: &'a BuiltPlan<'a>) -> Vec<Vec<Item<'a>>> {
    let mut groups: Vec<Vec<Item<'a>>> = Vec::new();
    let mut group_of_program: HashMap<Key, usize> = HashMap::new();
    for built in &plan.tests {
        let (Some(test), Some(kernel)) = (built.test.as_kernel(), built.kernel()) else { continue };
        let group = *group_of_program.entry(kernel.program.key).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[group].extend(built.test.cases_to_run().map(|case| Item { test, kernel, case }));
    }
    groups
}
