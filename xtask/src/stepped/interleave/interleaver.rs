//! Chooses at which steps the other thread acts, and finds the step that is to blame when a check objects.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::stepper::{self, Check, CheckedRun, Objection, RunError, RunFault, Schedule, Stepper};
use crate::base::{Finding, FindingKind, text};
use crate::build::{Program, Target};
use crate::platform::{GdbClient, GdbError, LoadableProgram, Platform, Symbolizer};
use crate::spec::stepped::Interleaving;

/// A finding lists this many steps, up to the one that is to blame.
const STEPS_SHOWN: usize = 6;
const LONGEST_INSTRUCTION_BYTES: u32 = 4;

/// One interleaving test with its built program.
pub struct Interleaver<'a> {
    pub platform: &'a Platform<'a>,
    pub target: &'a Target<'a>,
    pub program: &'a Program,
    pub function: &'a str,
    pub rules: &'a Interleaving,
    pub timeout: Duration,
}

/// How a run has ended that leaves the connection to the board usable.
enum RunEnd {
    Checked(CheckedRun),
    Faulted(RunFault),
}

/// A run in which the other thread has acted once, and a check has objected.
struct HarmfulInterruption {
    /// The number of steps before the interruption.
    point: usize,
    steps: Vec<u32>,
    objection: Objection,
}

impl Interleaver<'_> {
    /// Runs the test. It has passed if there is no finding.
    pub fn findings(&self) -> Vec<Finding> {
        match self.find_objection() {
            Err(fault) => vec![fault],
            Ok(Some(_)) if self.rules.expects_failure => Vec::new(),
            Ok(Some(objection)) => vec![objection],
            Ok(None) if self.rules.expects_failure => {
                vec![Finding::new(FindingKind::Step, "no check objected, and the testset has `expect = \"fail\"`")]
            }
            Ok(None) => Vec::new(),
        }
    }

    /// Gives the finding of a check that objects. An error is a fault of the code or of the platform.
    fn find_objection(&self) -> Result<Option<Finding>, Finding> {
        let program = LoadableProgram::read(self.platform.config, &self.program.core, &self.program.elf)
            .map_err(|error| platform_finding(error.summary()))?;
        let is_each_point = self.rules.is_each_point;
        let run = if is_each_point { self.run_alone(&program)? } else { self.interrupt_every_step(&program)? };
        let Some(Objection { check, result }) = run.objection else {
            return if is_each_point { self.interrupt_each_point(&program, run.steps.len(), None) } else { Ok(None) };
        };
        if check == Check::AtTheEnd
            && !is_each_point
            && !self.rules.expects_failure
            && let Some(finding) = self.search_for_blame(&program, run.steps.len())
        {
            return Ok(Some(finding));
        }
        let message = format!("{}() gives {result} after step {}", check.function(), run.steps.len());
        Ok(Some(self.finding(message, &run.steps)))
    }

    /// Where only the end is wrong, single interruptions show which step is to blame. That holds only for a function
    /// that is right when nothing interrupts it.
    fn search_for_blame(&self, program: &LoadableProgram, step_count: usize) -> Option<Finding> {
        let alone = self.run_alone(program).ok()?;
        if alone.objection.is_some() {
            return None;
        }
        let deadline = Instant::now() + self.timeout;
        self.interrupt_each_point(program, step_count, Some(deadline)).ok()?
    }

    fn run_alone(&self, program: &LoadableProgram) -> Result<CheckedRun, Finding> {
        self.run(program, &mut |_, _| false)
    }

    /// The other thread must rest, or it would starve an `lr`/`sc` loop. So that no race hides in a rest, it acts all the
    /// same the first time that an instruction is reached, and a second run rests where the first did not.
    fn interrupt_every_step(&self, program: &LoadableProgram) -> Result<CheckedRun, Finding> {
        let first = self.run_with_rests(program, 0)?;
        if first.objection.is_none() && first.steps.len() > self.rules.rest_after {
            return self.run_with_rests(program, 1);
        }
        Ok(first)
    }

    /// The other thread acts in the even stretches of `rest_after` steps if `phase` is 0, and in the odd ones if it is 1.
    fn run_with_rests(&self, program: &LoadableProgram, phase: usize) -> Result<CheckedRun, Finding> {
        let mut reached = HashSet::new();
        self.run(program, &mut |steps, pc| reached.insert(pc) || (steps / self.rules.rest_after) % 2 == phase)
    }

    /// Makes a run for each of the first `step_count` steps, with one interruption before that step.
    fn interrupt_each_point(
        &self,
        program: &LoadableProgram,
        step_count: usize,
        deadline: Option<Instant>,
    ) -> Result<Option<Finding>, Finding> {
        let mut harmful = Vec::new();
        for point in 0..step_count {
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
            let run = self.run(program, &mut |steps, _| steps == point)?;
            if let Some(objection) = run.objection {
                harmful.push(HarmfulInterruption { point, steps: run.steps, objection });
            }
        }

        // The last harmful interruption is next to the instruction that does the harm.
        let Some(last) = harmful.last() else { return Ok(None) };
        let Objection { check, result } = last.objection;
        let blamed_count = match check {
            Check::AfterEachStep => last.steps.len(),
            Check::AtTheEnd => last.steps.len().min(last.point + 1),
        };
        let points = text::join(harmful.iter().map(|interruption| interruption.point + 1), ", ");
        let message =
            format!("{}() gives {result} if the other thread acts just before step {points}", check.function());
        Ok(Some(self.finding(message, &last.steps[..blamed_count])))
    }

    /// Boots a board, and steps through the function once.
    fn run(&self, program: &LoadableProgram, schedule: Schedule<'_>) -> Result<CheckedRun, Finding> {
        let mut board = self.platform.boot_board(program).map_err(|error| platform_finding(error.summary()))?;
        let breakpoints = stepper::breakpoints(program);
        let stepped = board.probe().with_client(|client| self.step_through(client, program, &breakpoints, schedule));
        let end = stepped.map_err(|error| platform_finding(error.to_string()))?;
        board.clear_breakpoints(&breakpoints);
        match end {
            RunEnd::Checked(run) => Ok(run),
            RunEnd::Faulted(fault) => Err(self.describe_fault(&fault)),
        }
    }

    fn step_through(
        &self,
        client: &mut GdbClient,
        program: &LoadableProgram,
        breakpoints: &[u32],
        schedule: Schedule<'_>,
    ) -> Result<RunEnd, GdbError> {
        for address in breakpoints {
            client.set_breakpoint(*address)?;
        }
        let mut stepper = Stepper { client, program, arch: self.target.device.arch, timeout: self.timeout };
        match stepper.run(self.function, schedule) {
            Ok(run) => Ok(RunEnd::Checked(run)),
            Err(RunError::Fault(fault)) => Ok(RunEnd::Faulted(fault)),
            Err(RunError::Gdb(error)) => Err(error),
        }
    }

    fn symbols(&self) -> Symbolizer<'_> {
        Symbolizer::new(&self.program.elf, None, self.platform.root)
    }

    fn describe_fault(&self, fault: &RunFault) -> Finding {
        let symbols = self.symbols();
        let seconds = self.timeout.as_secs_f64();
        match *fault {
            RunFault::Exited { pc } => symbols.finding_at(FindingKind::Trap, "a call of exit() or abort()", Some(pc)),
            RunFault::Trapped { cause, pc } => {
                symbols.finding_at(FindingKind::Trap, &format!("a trap with mcause {cause}"), Some(pc))
            }
            RunFault::TimedOut { pc, steps } => {
                let what =
                    format!("no return within {seconds} s and {steps} steps, the limit that --timeout sets; it was");
                symbols.finding_at(FindingKind::Timeout, &what, Some(pc))
            }
            RunFault::HookHung { pc } => {
                let what = format!("a hook did not return within {seconds} s; it was");
                symbols.finding_at(FindingKind::Timeout, &what, Some(pc))
            }
        }
    }

    /// A finding that lists the last of `steps`. The very last is the one to blame.
    fn finding(&self, message: String, steps: &[u32]) -> Finding {
        let symbols = self.symbols();
        let source_of = |pc: u32| symbols.find(pc)?.source;
        let mut lines = Vec::new();
        for (index, &pc) in steps.iter().enumerate().skip(steps.len().saturating_sub(STEPS_SHOWN)) {
            let source = source_of(pc).map(|source| source.to_string()).unwrap_or_default();
            lines.push(format!("step {:<4} {:28} {source}", index + 1, self.instruction_at(pc)));
        }
        let finding = Finding {
            source: steps.iter().rev().find_map(|pc| source_of(*pc)),
            index: Some(steps.len() as i64),
            ..Finding::new(FindingKind::Step, message)
        };
        finding.with_detail(&lines.join("\n"))
    }

    /// The instruction's text, or its address where it cannot be disassembled.
    fn instruction_at(&self, pc: u32) -> String {
        let mut instructions = self.target.disassemble(&self.program.elf, pc, pc + LONGEST_INSTRUCTION_BYTES);
        instructions.remove(&pc).unwrap_or_else(|| format!("{pc:#x}"))
    }
}

fn platform_finding(message: String) -> Finding {
    Finding::new(FindingKind::Platform, message)
}
