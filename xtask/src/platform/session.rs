//! Runs jobs on one program, and boots it afresh after each one that goes wrong.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::link::{Ending, Link};
use super::symbolizer::Symbolizer;
use super::wire::{Decoder, Record, Transcript};
use super::{EndState, Job, Outcome, Platform, fault};
use crate::base::{Finding, FindingKind, Result, interrupt, text};
use crate::build::Program;

const LOG_LINES: usize = 20;
/// The least time that a boot is given, however short the cases' limit.
const BOOT_TIME: Duration = Duration::from_secs(20);

/// What to do after a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The case may have damaged the target.
    Reboot,
    Stop,
}

struct Boot<'a> {
    link: Box<dyn Link + 'a>,
    decoder: Decoder,
    is_ready: bool,
}

pub struct Session<'a> {
    platform: &'a Platform<'a>,
    program: Arc<Program>,
    boot: Option<Boot<'a>>,
    next_tag: u32,
    repeats: u32,
    /// Why the program does not boot. Trying again for each case would only take time.
    dead: Option<Finding>,
}

/// Why a job has no end state.
enum Failure {
    Fault(super::wire::Fault),
    Ended(Ending),
    Garbled(&'static str),
    TimedOut,
    Interrupted,
}

impl<'a> Session<'a> {
    pub(super) fn new(platform: &'a Platform<'a>, program: Arc<Program>) -> Self {
        Self { platform, program, boot: None, next_tag: 1, repeats: platform.config.repeats, dead: None }
    }

    /// For jobs whose counters are not wanted.
    pub fn uncounted(self) -> Self {
        Self { repeats: 0, ..self }
    }

    /// Stops the target, and gives back its board. The next job boots it again.
    pub fn rest(&mut self) {
        self.boot = None;
    }

    fn start(&self) -> Result<Boot<'a>> {
        Ok(Boot { link: self.platform.link(&self.program.elf)?, decoder: Decoder::default(), is_ready: false })
    }

    /// Starts the target ahead of its first job, so that it boots while that is prepared.
    pub fn warm_up(&mut self) {
        self.boot = self.boot.take().or_else(|| self.start().ok());
    }

    /// Calls `each` with the jobs' outcomes in order, unless it says to stop or the run is interrupted.
    pub fn run(&mut self, jobs: &[Job<'_>], mut each: impl FnMut(usize, Outcome) -> Flow) {
        let first_tag = self.next_tag;
        self.next_tag += jobs.len() as u32;
        let mut submitted = 0;
        for (index, job) in jobs.iter().enumerate() {
            let (mut transcript, mut started) = (Transcript::default(), Instant::now());
            let mut is_deadlock = false;
            let end = self.take_boot().and_then(|mut boot| {
                for (later, job) in jobs.iter().enumerate().skip(submitted) {
                    boot.link.submit(job.encode(first_tag + later as u32, self.repeats));
                }
                submitted = jobs.len();
                match self.receive(&mut boot, job, first_tag + index as u32, &mut transcript, &mut started) {
                    Ok(end) => {
                        self.boot = Some(boot);
                        Ok(end)
                    }
                    Err(failure) => {
                        is_deadlock =
                            boot.is_ready && matches!(&failure, Failure::Fault(fault) if fault::is_deadlock(fault));
                        Err(self.explain(boot, job, failure))
                    }
                }
            });
            if interrupt::requested() {
                return;
            }
            let flow = each(
                index,
                Outcome {
                    end,
                    output: transcript.output(),
                    seconds: started.elapsed().as_secs_f64(),
                    notes: transcript.notes,
                    is_deadlock,
                },
            );
            if flow != Flow::Continue || self.boot.is_none() {
                (self.boot, submitted) = (None, index + 1);
            }
            if flow == Flow::Stop {
                return;
            }
        }
    }

    fn take_boot(&mut self) -> Result<Boot<'a>, Finding> {
        match (&self.dead, self.boot.take()) {
            (Some(finding), _) => Err(finding.clone()),
            (None, Some(boot)) => Ok(boot),
            (None, None) => self.start().map_err(|error| Finding::new(FindingKind::Platform, error.summary())),
        }
    }

    fn receive(
        &self,
        boot: &mut Boot<'_>,
        job: &Job<'_>,
        tag: u32,
        transcript: &mut Transcript,
        started: &mut Instant,
    ) -> Result<EndState, Failure> {
        let config = self.platform.config;
        let boot_time = BOOT_TIME.max(job.timeout) + Duration::from_secs_f64(config.boot_seconds * 10.0);
        let mut is_late = false;
        loop {
            while let Some((of, record)) = boot.decoder.next().map_err(Failure::Garbled)? {
                match record {
                    Record::Ready => (boot.is_ready, *started) = (true, Instant::now()),
                    Record::Fault(fault) => return Err(Failure::Fault(fault)),
                    // A constructor may print before the first job.
                    Record::Output(_) if of == 0 => {}
                    _ if of != tag || !boot.is_ready => return Err(Failure::Garbled("a record of another case")),
                    record => {
                        if let Some(end) = transcript.take(job, config, record).map_err(Failure::Garbled)? {
                            return Ok(end);
                        }
                    }
                }
            }
            let passes = if transcript.has_all_calls(job) { 1 + 2 * self.repeats } else { 1 };
            let deadline = *started + if boot.is_ready { job.timeout * passes } else { boot_time };
            if interrupt::requested() {
                return Err(Failure::Interrupted);
            }
            // One more look after the deadline, in case it was this process that was held up.
            if std::mem::replace(&mut is_late, Instant::now() > deadline) && is_late {
                return Err(Failure::TimedOut);
            }
            let bytes = boot.link.exchange(deadline).map_err(Failure::Ended)?;
            *started += boot.link.overhead();
            boot.decoder.push(&bytes);
        }
    }

    fn explain(&mut self, mut boot: Boot<'_>, job: &Job<'_>, failure: Failure) -> Finding {
        let (config, running) = (self.platform.config, boot.link.elf());
        let symbols = || Symbolizer::new(&self.program.elf, running.as_deref(), self.platform.root);
        let placed = |kind, what: &str, pc| {
            let (place, source) = symbols().describe(pc, None);
            Finding { source, ..Finding::new(kind, format!("{what}{place}")) }
        };
        let with_log = |finding: Finding, log: &str| finding.with_detail(&text::tail(&text::printable(log), LOG_LINES));
        let of_platform = |message: &str, log: &str| with_log(Finding::new(FindingKind::Platform, message), log);
        let is_killed = matches!(failure, Failure::Ended(Ending { is_killed: true, .. }));
        let finding = match failure {
            Failure::Fault(fault) => fault::describe(fault, job.device, &symbols()),
            Failure::Ended(ending) => {
                let (unexplained, ending) = (ending.message.clone(), ending.explained(&config.errors));
                match &ending {
                    Ending { is_trap: true, log, .. } => {
                        with_log(fault::of_ending(&ending, config, job.device, &symbols()), log)
                    }
                    Ending { message, log, .. } if boot.is_ready && *message == unexplained => {
                        of_platform(&format!("{message} without this case's result"), log)
                    }
                    Ending { message, log, .. } => of_platform(message, log),
                }
            }
            Failure::Garbled(what) => of_platform(&format!("the target sent {what}"), &boot.link.log()),
            Failure::TimedOut if boot.is_ready => {
                let pc = boot.link.find_pc();
                let what = format!("no result within {} s", job.timeout.as_secs_f64());
                placed(FindingKind::Timeout, &if pc.is_some() { format!("{what}; it was") } else { what }, pc)
            }
            Failure::TimedOut => of_platform("the target never answered", &boot.link.log()),
            Failure::Interrupted => of_platform("interrupted", ""),
        };
        if boot.is_ready || is_killed {
            return finding;
        }
        let message = format!("{} did not boot: {}", config.name, finding.message);
        self.dead.insert(Finding { kind: FindingKind::Platform, message, ..finding }).clone()
    }
}
