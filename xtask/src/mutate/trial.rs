//! Builds one mutant, and runs the cases that reach it until one fails.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::advice::{Advice, Adviser, Subject};
use super::parse::Site;
use super::sources::{Guard, SourceFile};
use super::suite::TestedProgram;
use crate::base::{Diagnostic, FindingKind, Result, interrupt};
use crate::build::{EditedBuild, Edits, Program, Rebuilt};
use crate::drivers::PassedRun;
use crate::exec::{Environment, Executor};
use crate::plan::CaseId;

/// Most mutants fail at once, so the first batch of runs is small. Each later batch is four times as large.
const FIRST_BATCH_RUNS: usize = 4;
const MOST_BATCH_RUNS: usize = 256;
/// Of a function that no case calls, only the first few mutants get a search. One input would reach them all.
const SEARCHED_IF_UNCALLED: usize = 4;

/// A mutant before its trial.
pub struct Planted<'s> {
    pub file: &'s SourceFile,
    pub site: &'s Site,
    pub guard: Guard,
    /// How many mutants of the same function come before this one.
    pub rank: usize,
}

pub enum Verdict {
    DoesNotCompile,
    SameCode,
    Caught(CaseId),
    Survived(Advice),
    Unreached(Advice),
}

pub struct Trials<'t, 'b> {
    pub environment: &'t Environment<'t>,
    pub programs: &'t [TestedProgram<'b>],
    pub adviser: Adviser<'t>,
}

/// What the runs of one program have shown.
enum Ran {
    Failed(CaseId),
    /// `changed` is the first case whose results are not the original's.
    Passed {
        changed: Option<CaseId>,
    },
}

impl<'t, 'b> Trials<'t, 'b> {
    /// After an interrupt, the verdict says nothing.
    pub fn judge(&self, mutant: &Planted<'_>) -> Result<Verdict> {
        let Planted { file, site, guard, .. } = mutant;
        let edits = Edits::from([(file.path.clone(), site.change.apply(&file.text))]);
        let mut build = self.programs[0].rebuilder.start(&edits)?;
        let linking: Vec<&TestedProgram<'b>> =
            self.programs.iter().filter(|tested| tested.links(file, guard)).collect();

        let mut is_reached = false;
        let mut hidden_in = None;
        let mut subjects = Vec::new();
        for &tested in &linking {
            let runs = tested.runs_reaching(guard);
            if runs.is_empty() {
                continue;
            }
            is_reached = true;
            let program = match build.program(&tested.rebuilder, tested.program)? {
                Rebuilt::Refused(_) => return Ok(Verdict::DoesNotCompile),
                Rebuilt::SameCode => continue,
                Rebuilt::Changed(program) => program,
            };
            match self.run(&program, &runs)? {
                Ran::Failed(case) => return Ok(Verdict::Caught(case)),
                Ran::Passed { changed } => hidden_in = hidden_in.or(changed),
            }
            subjects.push(Subject::new(tested, program, &runs));
        }
        if !is_reached {
            return self.judge_unreached(mutant, &mut build, &linking);
        }
        if subjects.is_empty() {
            return Ok(Verdict::SameCode);
        }
        Ok(Verdict::Survived(Advice { hidden_in, ..self.adviser.advise(mutant, &subjects) }))
    }

    /// A mutant that no run reaches is still left out if it changes nothing.
    fn judge_unreached(
        &self,
        mutant: &Planted<'_>,
        build: &mut EditedBuild<'_>,
        linking: &[&TestedProgram<'b>],
    ) -> Result<Verdict> {
        // The search is for the tests that at least call the mutant's function, if there are any.
        let entries = &mutant.guard.entries;
        let mut nearest: Vec<_> = linking.iter().map(|&tested| (tested, tested.runs_passing(entries))).collect();
        nearest.sort_by_key(|(_, runs)| runs.is_empty());
        let is_called = nearest.first().is_some_and(|(_, runs)| !runs.is_empty());
        if nearest.is_empty() || (!is_called && mutant.rank >= SEARCHED_IF_UNCALLED) {
            return self.judge_without_search(mutant, build);
        }
        for (tested, mut runs) in nearest {
            let program = match build.program(&tested.rebuilder, tested.program)? {
                Rebuilt::Refused(_) => return Ok(Verdict::DoesNotCompile),
                Rebuilt::SameCode => continue,
                Rebuilt::Changed(program) => program,
            };
            if runs.is_empty() {
                runs = tested.runs.iter().collect();
            }
            let advice = self.adviser.advise(mutant, &[Subject::new(tested, program, &runs)]);
            return Ok(Verdict::Unreached(Advice { is_uncalled: !is_called, ..advice }));
        }
        Ok(Verdict::SameCode)
    }

    fn judge_without_search(&self, mutant: &Planted<'_>, build: &mut EditedBuild<'_>) -> Result<Verdict> {
        let Planted { file, guard, .. } = mutant;
        for tested in self.programs.iter().filter(|tested| tested.links(file, guard) || tested.compiles(guard)) {
            match build.objects(&tested.rebuilder, tested.program)? {
                Rebuilt::Refused(_) => return Ok(Verdict::DoesNotCompile),
                Rebuilt::SameCode => {}
                Rebuilt::Changed(_) => {
                    return Ok(Verdict::Unreached(Advice { is_uncalled: true, ..Advice::default() }));
                }
            }
        }
        Ok(Verdict::SameCode)
    }

    fn run(&self, program: &Arc<Program>, mut runs: &[&PassedRun<'_>]) -> Result<Ran> {
        let mut executor = Executor::start(self.environment, program);
        let mut changed = None;
        let mut batch_runs = FIRST_BATCH_RUNS;
        while !runs.is_empty() && !interrupt::requested() {
            let batch = &runs[..batch_runs.min(runs.len())];
            let mut failure = None;
            let mut judged = 0;
            executor.run(&Vec::from_iter(batch.iter().map(|run| &run.ready)), |index, result| {
                judged += 1;
                if result.status.is_bad() {
                    failure = Some(result);
                    return ControlFlow::Break(());
                }
                if changed.is_none() && result.key_of_results.as_deref() != batch[index].results.as_ref() {
                    changed = Some(result.id);
                }
                ControlFlow::Continue(())
            });
            if let Some(result) = failure {
                // A simulator that cannot start has caught nothing.
                return match result.findings.iter().find(|finding| finding.kind == FindingKind::Platform) {
                    Some(finding) if !self.can_run_original(runs[judged - 1]) => {
                        Err(Diagnostic::new(finding.message.clone()))
                    }
                    _ => Ok(Ran::Failed(result.id)),
                };
            }
            runs = &runs[judged..];
            batch_runs = MOST_BATCH_RUNS.min(4 * batch_runs);
        }
        Ok(Ran::Passed { changed })
    }

    fn can_run_original(&self, run: &PassedRun<'_>) -> bool {
        let results = Executor::start(self.environment, &run.ready.kernel.program).results(&[&run.ready]);
        results.iter().all(|result| !result.status.is_bad())
    }
}
