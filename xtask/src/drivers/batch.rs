//! The batch run: every case of a built plan, on all threads.
//!
//! The work is cut into tasks. Each thread takes one task after the other, and then helps with what is left.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::kernels::run_boot;
use super::results::{Listener, Results};
use super::schedule::{self, BootQueue};
use super::stepped::{self, InstructionShare};
use crate::base::interrupt;
use crate::exec::{CaseResult, Environment, Evidence};
use crate::programs::{BuildContext, BuiltInterleaving, BuiltPlan, BuiltTest, TestProgram};

/// A thread that has no task looks this often for another thread that is worth helping.
const HELP_INTERVAL: Duration = Duration::from_millis(10);

pub struct BatchRun<'a> {
    pub plan: &'a BuiltPlan<'a>,
    pub environment: &'a Environment<'a>,
    /// Instruction tests and interleaving tests build a little more as they run.
    pub builds: &'a BuildContext<'a>,
    /// Whether the first case that does not pass stops the run.
    pub fail_fast: bool,
    pub listener: Listener<'a>,
}

/// Work that one thread does from its start to its end.
enum Task<'a> {
    Kernels(&'a BootQueue<'a>),
    Instructions(InstructionShare<'a>),
    Interleaving(&'a BuiltInterleaving<'a>),
}

/// The results of a run that was interrupted before it could start any case.
pub fn not_run(plan: &BuiltPlan<'_>) -> Vec<CaseResult> {
    Results::new(&|_| {}, false).finish(plan.planned_tests())
}

impl<'a> BatchRun<'a> {
    /// Gives one result for every case of the plan, in the plan's order.
    pub fn run(&self) -> Vec<CaseResult> {
        let results = Results::new(self.listener, self.fail_fast);
        let verdicts = &self.environment.verdicts;
        if self.plan.issues.iter().any(|issue| issue.excuse(verdicts.known_failures, verdicts.platform).is_none()) {
            results.note_failure();
        }
        for built in &self.plan.tests {
            self.settle_without_running(built, &results);
        }

        let platform = self.environment.platform.config;
        let threads = rayon::current_num_threads().min(platform.most_sessions().unwrap_or(usize::MAX));
        let queues = schedule::boot_queues(self.plan, threads, platform);
        // Cycle counts can depend on what ran before, so where they are counted no case may move to another boot.
        let shared_queues = if platform.counts_cycles() { &[] } else { &queues[..] };
        let tasks = self.tasks(&queues);
        let next_task = AtomicUsize::new(0);
        rayon::broadcast(|thread| {
            if thread.index() >= threads {
                return;
            }
            while let Some(task) = tasks.get(next_task.fetch_add(1, Ordering::Relaxed))
                && !results.should_stop()
            {
                self.run_task(task, shared_queues, &results);
            }
            self.help(shared_queues, &results);
        });
        results.finish(self.plan.planned_tests())
    }

    /// Gives their results to the cases that are skipped, and to those that building alone has decided.
    fn settle_without_running(&self, BuiltTest { test, program, .. }: &BuiltTest<'_>, results: &Results<'_>) {
        let findings = match program {
            TestProgram::RefusedAsExpected => Some(Vec::new()),
            // An interrupt fails the compilations that it cuts short.
            TestProgram::Failed(finding) if !interrupt::requested() => Some(vec![finding.clone()]),
            _ => None,
        };
        for case in &test.cases {
            if let Some(skip) = &case.skip {
                results.add(case, CaseResult::skipped(&test.info, &case.point, skip.clone()));
            } else if let Some(findings) = &findings {
                results.add(
                    case,
                    self.environment.verdicts.settle(&test.info, &case.point, Evidence::of(findings.clone())),
                );
            }
        }
    }

    fn tasks<'t>(&'t self, queues: &'t [BootQueue<'t>]) -> Vec<Task<'t>> {
        let mut tasks: Vec<Task<'t>> = queues.iter().map(Task::Kernels).collect();
        tasks.extend(stepped::instruction_shares(self.plan).into_iter().map(Task::Instructions));
        for built in &self.plan.tests {
            if let TestProgram::Interleavings(cases) = &built.program {
                tasks.extend(cases.iter().map(Task::Interleaving));
            }
        }
        tasks
    }

    fn run_task<'t>(&self, task: &Task<'t>, shared_queues: &[BootQueue<'t>], results: &Results<'_>) {
        match task {
            // Other threads may have taken all of a queue's cases before its turn came.
            Task::Kernels(queue) if queue.is_empty() => {}
            Task::Kernels(queue) => run_boot(self.environment, queue, shared_queues, results),
            Task::Instructions(share) => stepped::run_instructions(self.environment, self.builds, share, results),
            Task::Interleaving(case) => stepped::run_interleaving(self.environment, self.builds, case, results),
        }
    }

    /// Boots another copy of a program whenever that pays, until no queue has a case left.
    fn help(&self, queues: &[BootQueue<'_>], results: &Results<'_>) {
        let boot_seconds = self.environment.platform.config.boot_seconds;
        while !queues.iter().all(BootQueue::is_empty) && !results.should_stop() {
            match queues.iter().find_map(|queue| queue.queue_for_helper(boot_seconds)) {
                Some(helper) => run_boot(self.environment, &helper, queues, results),
                None => std::thread::sleep(HELP_INTERVAL),
            }
        }
    }
}
