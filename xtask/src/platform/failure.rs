//! Says why a job has no end state, as one finding.

use super::Platform;
use super::link::{Link, Termination};
use super::symbolizer::Symbolizer;
use super::wire::{Fault, Job};
use super::{fault, qemu};
use crate::base::{Finding, FindingKind, text};
use crate::build::Program;

/// A finding shows this many of the last lines of a tool's log.
const LOG_LINES: usize = 20;

/// Why a job has no end state.
pub enum JobFailure {
    /// The harness has reported a fault.
    Fault(Fault),
    Terminated(Termination),
    /// The target has broken the protocol. The words follow "the target sent".
    Garbled(&'static str),
    TimedOut,
    /// The observer has stopped the job at its limit of steps.
    TooManySteps {
        pc: u32,
    },
    Interrupted,
}

impl JobFailure {
    /// Whether something outside has ended the target, so that another boot may well succeed.
    pub fn is_killed(&self) -> bool {
        matches!(self, Self::Terminated(Termination { is_killed: true, .. }))
    }
}

/// The circumstances in which a job has failed.
pub struct FailedJob<'a> {
    pub platform: &'a Platform<'a>,
    pub program: &'a Program,
    pub job: &'a Job<'a>,
    pub link: &'a mut dyn Link,
    /// Whether the harness had said that it was ready.
    pub has_booted: bool,
}

impl FailedJob<'_> {
    pub fn explain(&mut self, failure: JobFailure) -> Finding {
        match failure {
            JobFailure::Fault(fault) => self.explain_fault(fault),
            JobFailure::Terminated(termination) => self.explain_termination(termination),
            JobFailure::Garbled(what) => platform_finding(&format!("the target sent {what}"), &self.link.log()),
            JobFailure::TimedOut if self.has_booted => self.explain_timeout(),
            JobFailure::TimedOut => platform_finding("the target never answered", &self.link.log()),
            JobFailure::TooManySteps { pc } => {
                let what = format!("no result within {} instructions; it was", self.job.extras.step_limit.unwrap_or(0));
                self.symbols().finding_at(FindingKind::Timeout, &what, Some(pc))
            }
            JobFailure::Interrupted => platform_finding("interrupted", ""),
        }
    }

    fn symbols(&self) -> Symbolizer<'_> {
        Symbolizer::new(&self.program.elf, self.link.elf().as_deref(), self.platform.root)
    }

    /// An illegal instruction may be one that only the simulator lacks.
    fn explain_fault(&self, fault: Fault) -> Finding {
        let config = self.platform.config;
        let device = self.job.device;
        let mut finding = fault::describe(fault, device, &self.symbols());
        if fault.kind.is_illegal_instruction()
            && let missing @ [_, ..] = &qemu::missing_extensions(config, &device.isa)[..]
        {
            finding.message += &format!("; this QEMU lacks {}, so it may be at fault", text::join(missing, " and "));
        }
        finding
    }

    fn explain_termination(&self, termination: Termination) -> Finding {
        let config = self.platform.config;
        let termination = termination.explained(&config.errors);
        if termination.is_trap {
            let finding = fault::describe_termination(&termination, config, self.job.device, &self.symbols());
            with_log(finding, &termination.log)
        } else if self.has_booted && !termination.is_explained {
            platform_finding(&format!("{} without this case's result", termination.message), &termination.log)
        } else {
            platform_finding(&termination.message, &termination.log)
        }
    }

    fn explain_timeout(&mut self) -> Finding {
        let mut message = format!("no result within {} s", self.job.timeout.as_secs_f64());
        let Some(hang) = self.link.find_hang() else { return Finding::new(FindingKind::Timeout, message) };
        if let Some(cycles) = hang.cycles {
            message += &format!(", which were {cycles} cycles");
        }
        let place = self.symbols().describe(Some(hang.pc), hang.caller);
        Finding {
            source: place.source,
            ..Finding::new(FindingKind::Timeout, format!("{message}; it was{}", place.words))
        }
    }
}

fn platform_finding(message: &str, log: &str) -> Finding {
    with_log(Finding::new(FindingKind::Platform, message), log)
}

fn with_log(finding: Finding, log: &str) -> Finding {
    finding.with_detail(&text::tail(&text::printable(log), LOG_LINES))
}
