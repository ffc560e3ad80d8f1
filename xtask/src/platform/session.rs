//! Runs jobs on one program, and boots the program afresh after each job that goes wrong.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::failure::{FailedJob, JobFailure};
use super::link::Link;
use super::observer::MessageDecoder;
use super::wire::{Decoder, Fault, Record, Transcript};
use super::{EndState, Job, Observation, Observer, Outcome, Platform};
use crate::arch::Core;
use crate::base::{Finding, FindingKind, Result, interrupt};
use crate::build::Program;

/// The least time that a boot is given, however short the cases' limit.
const BOOT_TIME: Duration = Duration::from_secs(20);
/// The tag of the records that come before the first job. No job has it.
const BOOT_TAG: u32 = 0;

/// What a session does after a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The case may have damaged the target.
    Reboot,
    Stop,
}

/// One program on one platform. The session keeps the target running between calls of [`Self::run`].
pub struct Session<'a> {
    platform: &'a Platform<'a>,
    program: Arc<Program>,
    observer: Option<Observer>,
    /// The core of `target`, and of the next boot.
    core: Core,
    target: Option<RunningTarget<'a>>,
    /// The targets of the other vector lengths, which wait for their next jobs.
    waiting: HashMap<Option<u32>, RunningTarget<'a>>,
    /// Each job has a tag of its own, which its records carry.
    next_tag: u32,
    /// The most extra passes that the harness may make to warm the caches.
    repeats: u32,
    /// Why the program does not boot, by the vector length. Trying again for each case would only take time.
    boot_failures: HashMap<Option<u32>, Finding>,
}

/// One boot of the program. Dropping it stops the target.
struct RunningTarget<'a> {
    link: Box<dyn Link + 'a>,
    decoder: Decoder,
    observations: MessageDecoder,
    /// Whether the harness has said that it is ready for jobs.
    has_booted: bool,
}

/// A job whose records are being awaited.
struct PendingJob<'j> {
    job: &'j Job<'j>,
    tag: u32,
    transcript: Transcript,
    /// When the job's time began. The boot and the link's overhead move this forward.
    started: Instant,
    fault: Option<Fault>,
    observation: Observation,
}

impl<'a> Session<'a> {
    pub(super) fn new(platform: &'a Platform<'a>, program: Arc<Program>, observer: Option<Observer>) -> Self {
        let repeats = platform.config.repeats;
        Self {
            platform,
            core: program.core.clone(),
            program,
            observer,
            target: None,
            waiting: HashMap::new(),
            next_tag: BOOT_TAG + 1,
            repeats,
            boot_failures: HashMap::new(),
        }
    }

    /// Stops the target, and gives back its board. The next job boots the program again.
    pub fn rest(&mut self) {
        self.target = None;
    }

    /// Starts the target ahead of its first job, so that it boots while the job is prepared.
    pub fn warm_up(&mut self) {
        if self.target.is_none() {
            self.target = self.start_target().ok();
        }
    }

    /// Calls `each` with the jobs' indices and outcomes in order, until it says to stop or the run is interrupted.
    pub fn run(&mut self, jobs: &[Job<'_>], mut each: impl FnMut(usize, Outcome) -> Flow) {
        let mut first_index = 0;
        for jobs in jobs.chunk_by(|one, next| one.vlen == next.vlen) {
            self.switch_to(jobs[0].vlen);
            if self.run_on_one_core(jobs, &mut |index, outcome| each(first_index + index, outcome)) == Flow::Stop {
                return;
            }
            first_index += jobs.len();
        }
    }

    /// A session never holds two boards, since there may be only one.
    fn switch_to(&mut self, vlen: Option<u32>) {
        if vlen == self.core.vlen {
            return;
        }
        if let Some(target) = self.target.take()
            && !self.platform.config.sessions_hold_a_board()
        {
            self.waiting.insert(self.core.vlen, target);
        }
        self.core.vlen = vlen;
        self.target = self.waiting.remove(&vlen);
    }

    fn run_on_one_core(&mut self, jobs: &[Job<'_>], each: &mut dyn FnMut(usize, Outcome) -> Flow) -> Flow {
        let first_tag = self.next_tag;
        self.next_tag += jobs.len() as u32;
        // A target gets all remaining jobs at once, so that it never waits for the next.
        let mut target_has_jobs = false;
        for (index, job) in jobs.iter().enumerate() {
            let tag = first_tag + index as u32;
            let mut pending = PendingJob::new(job, tag);
            let unsent = if target_has_jobs { &[] } else { &jobs[index..] };
            let end = self.run_job(&mut pending, unsent);
            if interrupt::requested() {
                return Flow::Stop;
            }
            let flow = each(index, pending.into_outcome(end));
            if flow != Flow::Continue {
                self.target = None;
            }
            if flow == Flow::Stop {
                return Flow::Stop;
            }
            target_has_jobs = self.target.is_some();
        }
        Flow::Continue
    }

    /// Sends `unsent`, which is empty or starts with the pending job, and waits for that job's end state. The session
    /// keeps the target only if the end state comes.
    fn run_job(&mut self, pending: &mut PendingJob<'_>, unsent: &[Job<'_>]) -> Result<EndState, Finding> {
        let mut target = self.take_target()?;
        for (job, tag) in unsent.iter().zip(pending.tag..) {
            target.link.submit(job.encode(tag, self.repeats));
        }
        let received = self.receive(&mut target, pending);
        pending.observation = target.observations.finish(pending.fault.map(|fault| fault.pc));
        match received {
            Ok(end) => {
                self.target = Some(target);
                Ok(end)
            }
            Err(failure) => Err(self.explain(target, pending.job, failure)),
        }
    }

    fn start_target(&self) -> Result<RunningTarget<'a>> {
        let link = self.platform.link(&self.program.elf, &self.core, self.observer.as_ref())?;
        Ok(RunningTarget {
            link,
            decoder: Decoder::default(),
            observations: MessageDecoder::default(),
            has_booted: false,
        })
    }

    fn take_target(&mut self) -> Result<RunningTarget<'a>, Finding> {
        let running = self.target.take();
        if let Some(finding) = self.boot_failures.get(&self.core.vlen) {
            return Err(finding.clone());
        }
        match running {
            Some(target) => Ok(target),
            None => self.start_target().map_err(|error| Finding::new(FindingKind::Platform, error.summary())),
        }
    }

    fn receive(&self, target: &mut RunningTarget<'_>, pending: &mut PendingJob<'_>) -> Result<EndState, JobFailure> {
        let mut was_late = false;
        loop {
            target.observations.decode(pending.tag).map_err(JobFailure::Garbled)?;
            if let Some(end) = self.read_records(target, pending)? {
                if self.awaits_blocks() && !target.observations.has_blocks() {
                    return Err(JobFailure::Garbled(if self.platform.config.sees_each_cycle() {
                        "a result, but the wrapper's `issued` and `issued_pc` have not shown the case run"
                    } else {
                        "a result, but QEMU's plugin has not seen the case run"
                    }));
                }
                return Ok(end);
            }
            if let Some(pc) = target.observations.hang {
                return Err(JobFailure::TooManySteps { pc });
            }
            if interrupt::requested() {
                return Err(JobFailure::Interrupted);
            }
            // The target gets one more look after the deadline, in case it was this process that was held up.
            let deadline = pending.started + self.time_limit(target, pending);
            let is_late = Instant::now() > deadline;
            if was_late && is_late {
                return Err(JobFailure::TimedOut);
            }
            was_late = is_late;

            let bytes = target.link.exchange(deadline).map_err(JobFailure::Terminated)?;
            pending.started += target.link.overhead();
            target.decoder.push(&bytes);
            target.observations.push(&target.link.observed());
        }
    }

    fn awaits_blocks(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| observer.subjects.blocks || observer.subjects.path)
    }

    /// Reads the records that have arrived, up to the job's last. Gives the end state if that record is among them.
    fn read_records(
        &self,
        target: &mut RunningTarget<'_>,
        pending: &mut PendingJob<'_>,
    ) -> Result<Option<EndState>, JobFailure> {
        while let Some((tag, record)) = target.decoder.next().map_err(JobFailure::Garbled)? {
            match record {
                Record::Ready => {
                    target.has_booted = true;
                    pending.started = Instant::now();
                }
                Record::Fault(fault) => {
                    if target.has_booted {
                        pending.fault = Some(fault);
                    }
                    return Err(JobFailure::Fault(fault));
                }
                // A constructor may print before the first job.
                Record::Output(_) if tag == BOOT_TAG => {}
                _ if tag != pending.tag || !target.has_booted => {
                    return Err(JobFailure::Garbled("a record of another case"));
                }
                record => {
                    let added = pending.transcript.add(pending.job, self.platform.config, record);
                    if let Some(end) = added.map_err(JobFailure::Garbled)? {
                        return Ok(Some(end));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The time for the boot, for the judged pass, or for that pass and the repeats, whichever is under way.
    fn time_limit(&self, target: &RunningTarget<'_>, pending: &PendingJob<'_>) -> Duration {
        let timeout = pending.job.timeout;
        if !target.has_booted {
            BOOT_TIME.max(timeout) + self.platform.boot_allowance()
        } else if pending.transcript.has_all_calls(pending.job) {
            timeout * (1 + 2 * self.repeats)
        } else {
            timeout
        }
    }

    /// Puts a failure into words and stops the target. A failure to boot is kept for all later jobs.
    fn explain(&mut self, mut target: RunningTarget<'_>, job: &Job<'_>, failure: JobFailure) -> Finding {
        let has_booted = target.has_booted;
        let is_killed = failure.is_killed();
        let link = &mut *target.link;
        let finding =
            FailedJob { platform: self.platform, program: &self.program, job, link, has_booted }.explain(failure);
        if has_booted || is_killed {
            return finding;
        }
        let message = format!("{} did not boot: {}", self.platform.config.name, finding.message);
        let finding = Finding { kind: FindingKind::Platform, message, ..finding };
        self.boot_failures.insert(self.core.vlen, finding.clone());
        finding
    }
}

impl<'j> PendingJob<'j> {
    fn new(job: &'j Job<'j>, tag: u32) -> Self {
        Self {
            job,
            tag,
            transcript: Transcript::default(),
            started: Instant::now(),
            fault: None,
            observation: Observation::default(),
        }
    }

    fn into_outcome(self, end: Result<EndState, Finding>) -> Outcome {
        Outcome {
            end,
            output: self.transcript.output(),
            seconds: self.started.elapsed().as_secs_f64(),
            notes: self.transcript.notes,
            observation: Observation { comparisons: self.transcript.comparisons, ..self.observation },
            fault: self.fault.map(|fault| fault.kind),
        }
    }
}
