//! The further runs that sanitizers need, and what their findings do to a verdict.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::CaseResult;
use super::examiner::{Examiner, Ready, flow_after};
use super::programs::Runnable;
use crate::base::{Finding, FindingKind, Key};
use crate::build::Program;
use crate::config::Operation;
use crate::judge::Status;
use crate::platform::{DEADLOCK_WORDS, Flow, Foreseen, Job, Outcome, Session, Symbolizer, trespasses};
use crate::sanitize::{self, Located};
use crate::stimulus::StartState;

/// A case lists at most this many findings that no suppression covers.
const MOST_LISTED: usize = 64;

/// The sessions of the other builds.
#[derive(Default)]
pub struct Sanitized<'a>(HashMap<Key, Session<'a>>);

/// A case after its judged run.
struct Pending {
    outcome: Outcome,
    result: CaseResult,
    found: Vec<Located>,
}

impl<'a> Examiner<'a> {
    pub(super) fn examine_sanitized(&mut self, ready: &[Ready<'a>]) -> Vec<CaseResult> {
        let (runner, root) = (self.runner, self.runner.platform.root);
        let elf = self.session.program().elf.clone();
        let symbols = LazyCell::new(|| Symbolizer::new(&elf, None, root));
        let (jobs, mut pending): (Vec<Job<'_>>, _) = (ready.iter().map(|one| one.job(runner)).collect(), Vec::new());
        self.session.run(&jobs, |position, outcome| {
            let (one, result) = (&ready[position], ready[position].result(&outcome));
            let found: Vec<Located> =
                outcome.notes.iter().map(|note| sanitize::describe(note, &one.case.spec, &symbols, root)).collect();
            let flow = if found.iter().any(|one| one.is_damaging) { Flow::Reboot } else { flow_after(&result) };
            pending.push(Pending { outcome, result, found });
            flow
        });
        if runner.options.sanitizers.has(FindingKind::Value) {
            self.find_values(ready, &mut pending);
        }
        let jobs = |at: usize| ready[at].job(runner);
        for (at, program, outcome) in self.again(ready, &pending, |runnable| runnable.race.as_ref(), jobs) {
            let symbols = LazyCell::new(|| Symbolizer::new(&program.elf, None, root));
            pending[at].found.extend(
                outcome.notes.iter().map(|note| sanitize::describe(note, &ready[at].case.spec, &symbols, root)),
            );
            if let Err(fault) = outcome.end {
                let message = format!("in the build that looks for races: {}", fault.message);
                pending[at].found.push(of_function(&ready[at], Finding { kind: FindingKind::Race, message, ..fault }));
            }
        }
        pending.into_iter().map(|one| self.verdict(one)).collect()
    }

    fn find_values(&mut self, ready: &[Ready<'a>], pending: &mut [Pending]) {
        let (runner, mut found) = (self.runner, Vec::new());
        let changed = |one: &Ready<'_>| {
            let mut start = one.case.start.clone();
            // Zeros become neither NaN nor small numbers.
            start.change_outputs(&one.case.spec, |byte| byte ^ 0x4b);
            start
        };
        let starts: Vec<StartState> = ready.iter().map(changed).collect();
        let with_other_outputs = |at: usize| {
            let foreseen = ready[at].standard.of_reference(&ready[at].case.spec).foreseen(&starts[at]);
            Job { start: &starts[at], foreseen: Foreseen::all(foreseen), ..ready[at].job(runner) }
        };
        let with_other_fill = |at: usize| Job { fill: 0, ..ready[at].job(runner) };
        let reruns = [
            (self.again(ready, pending, |runnable| Some(&runnable.kernel), with_other_outputs), true),
            (self.again(ready, pending, |runnable| runnable.zeroed.as_ref(), with_other_fill), false),
        ];
        for (outcomes, of_outputs) in reruns {
            let cause = if of_outputs {
                "what an output or scratch array held before the call"
            } else {
                "uninitialised stack, L1 or heap"
            };
            for (at, _, second) in outcomes {
                let (case, Ok(first)) = (&ready[at].case, &pending[at].outcome.end) else { continue };
                let start = if of_outputs { &starts[at] } else { &case.start };
                let finding = match second.end {
                    Ok(second) => sanitize::dependences(&case.spec, [(&case.start, first), (start, &second)], cause),
                    Err(fault) => Some(Finding {
                        kind: FindingKind::Value,
                        message: format!("what happens depends on {cause}: {}", fault.message),
                        ..fault
                    }),
                };
                found.extend(
                    finding
                        .or_else(|| sanitize::non_finite(case, first).filter(|_| of_outputs))
                        .map(|finding| (at, finding)),
                );
            }
        }
        let elf = self.session.program().elf.clone();
        let symbols = LazyCell::new(|| Symbolizer::new(&elf, None, runner.platform.root));
        for (at, finding) in found {
            let source = finding.source.clone().or_else(|| symbols.definition(&ready[at].test.variant.function));
            pending[at].found.push(of_function(&ready[at], Finding { source, ..finding }));
        }
    }

    /// Runs the cases that came to an end once more, each on the program that `pick` gives for it.
    fn again<'j>(
        &mut self,
        ready: &[Ready<'a>],
        pending: &[Pending],
        pick: fn(&Runnable) -> Option<&Arc<Program>>,
        job: impl Fn(usize) -> Job<'j>,
    ) -> Vec<(usize, Arc<Program>, Outcome)> {
        let ended = (0..pending.len()).filter(|&at| pending[at].outcome.end.is_ok());
        let chosen: Vec<(usize, &Arc<Program>)> =
            ended.filter_map(|at| Some((at, pick(ready[at].runnable)?))).collect();
        let (platform, mut outcomes) = (self.runner.platform, Vec::new());
        for group in chosen.chunk_by(|a, b| a.1.key == b.1.key) {
            let (program, jobs): (_, Vec<Job<'_>>) = (group[0].1, group.iter().map(|(at, _)| job(*at)).collect());
            let shares_board = platform.config.mailbox_bytes().is_some() && program.key != self.session.program().key;
            if shares_board {
                self.session.rest();
            }
            let session = match program.key == self.session.program().key {
                true => &mut self.session,
                false => self.sanitized.0.entry(program.key).or_insert_with(|| platform.session(program.clone())),
            };
            session.run(&jobs, |position, outcome| {
                let at = group[position].0;
                let is_damaged = outcome
                    .end
                    .iter()
                    .flat_map(|end| trespasses(&ready[at].case.spec, jobs[position].start, end))
                    .any(|finding| finding.kind == FindingKind::Guard);
                outcomes.push((at, program.clone(), outcome));
                if is_damaged || pending[at].found.iter().any(|one| one.is_damaging) {
                    Flow::Reboot
                } else {
                    Flow::Continue
                }
            });
            if shares_board {
                session.rest();
            }
        }
        outcomes
    }

    fn verdict(&self, Pending { mut result, mut found, .. }: Pending) -> CaseResult {
        let (options, suppressions) = (self.runner.options, self.runner.suppressions);
        let is_suppressed = |one: &Located| {
            suppressions.iter().any(|rule| rule.covers(one.finding.kind, one.operation, &one.functions, &one.file))
        };
        found.retain(|one| !is_suppressed(one));
        // Much right code shifts negative numbers, and that must not bury any other finding.
        found.sort_by_key(|one| one.operation == Some(Operation::ShiftOfNegative));
        let mut found: Vec<Finding> = found.into_iter().map(|one| one.finding).collect();
        let deadlock = result
            .findings
            .first()
            .filter(|finding| finding.message.starts_with(DEADLOCK_WORDS) && options.sanitizers.has(FindingKind::Race));
        found.extend(deadlock.map(|finding| Finding { kind: FindingKind::Race, ..finding.clone() }));
        if options.is_report_only {
            // An unrolled loop has several copies of one line.
            let mut seen = std::collections::HashSet::new();
            found.retain(|finding| {
                seen.insert((
                    finding.kind,
                    finding.source.clone(),
                    finding.arg.clone(),
                    crate::base::text::without_numbers(&finding.message),
                ))
            });
            found.truncate(MOST_LISTED);
            result.findings.extend(found.into_iter().map(|finding| Finding { report_only: true, ..finding }));
        } else if !found.is_empty() {
            found.truncate(1);
            (result.status, result.findings) = (Status::of(&found), found);
        }
        CaseResult { bench: None, ..result }
    }
}

fn of_function(ready: &Ready<'_>, finding: Finding) -> Located {
    let file =
        finding.source.as_deref().and_then(|source| source.rsplit_once(':')).map_or("", |(file, _)| file).to_owned();
    Located { finding, functions: vec![ready.test.variant.function.clone()], file, operation: None, is_damaging: false }
}
