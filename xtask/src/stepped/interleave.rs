//! Steps a function one instruction at a time, and lets another thread act in between.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use minijinja::context;

use crate::base::{Finding, FindingKind, Result, text};
use crate::build::{Builder, Built, Program, Request, Role, Target};
use crate::codegen::render;
use crate::config::Sources;
use crate::plan::TestInfo;
use crate::platform::{Client, GdbError, Image, Platform, Symbolizer};
use crate::spec::Signature;
use crate::spec::stepped::Interleaving;

const RA: usize = 1;
const SP: usize = 2;
const A0: usize = 10;
const PC: usize = 32;
const STEPS_SHOWN: usize = 6;
/// However slow the link, a function gets this many steps for each second of its time limit.
const LEAST_STEPS_A_SECOND: f64 = 100.0;

/// The harness boots it, and its stub is there only to bring the function and the hooks into the program.
pub fn build_interleaving(target: &Target<'_>, test: &TestInfo, rules: &Interleaving) -> Result<Built> {
    let info = &test.testset;
    let flags =
        info.sources.flags.iter().cloned().chain(rules.optimize.split_whitespace().map(str::to_owned)).collect();
    let (symbol, setup) = (test.variant.function.clone(), Some(render("hooks.c", context! {})?));
    let signature = Signature {
        symbol,
        variables: Vec::new(),
        custom: Vec::new(),
        file_scope: None,
        setup,
        passed: Vec::new(),
        returns: None,
        inline: false,
    };
    let request = Request {
        testset: &info.id,
        own: Arc::new(Sources { flags, ..(*info.sources).clone() }),
        signatures: &[signature],
        role: Role::Kernel { versions: Vec::new() },
    };
    let mut built = Builder::build(target, &[request]).remove(0);
    if let Err(finding) = &mut built.program {
        Arc::make_mut(finding).source.get_or_insert_with(|| (&info.at).into());
    }
    Ok(built)
}

/// How one run ended. Each has the pcs of the steps that were taken.
enum End {
    Passed(Vec<u32>),
    /// The check's name, and what it gave.
    Objected(Vec<u32>, &'static str, u32),
    Trapped(u32, u32),
    /// The function's pc, after this many steps.
    TimedOut(u32, usize),
    /// The pc in `setup` or a hook.
    Hung(u32),
}

/// Whether the other thread acts now, by the number of steps so far and the pc.
type Interferes<'a> = &'a mut dyn FnMut(usize, u32) -> bool;

/// The steps so far, the check's name, and what it gave.
type Objection = (Vec<u32>, &'static str, i32);

pub struct Interleaver<'a> {
    pub platform: &'a Platform<'a>,
    pub target: &'a Target<'a>,
    pub program: &'a Program,
    pub function: &'a str,
    pub rules: &'a Interleaving,
    pub timeout: Duration,
}

struct Run<'a> {
    client: &'a mut Client,
    image: &'a Image,
    timeout: Duration,
    /// The registers as the harness has set them up.
    booted: [u32; 33],
}

impl Run<'_> {
    fn at(&self, symbol: &str) -> u32 {
        self.image.symbol(symbol).unwrap_or(0)
    }

    /// The registers at the next breakpoint, or how the run has ended.
    fn arrive(&mut self, has_stopped: bool) -> Result<Result<[u32; 33], End>, GdbError> {
        let registers = self.client.general()?;
        Ok(match registers[PC] {
            pc if !has_stopped => Err(End::Hung(pc)),
            pc if pc == self.at("xc_trap") => Err(End::Trapped(registers[A0], registers[A0 + 1])),
            pc if pc == self.at("xc_fail") => Err(End::Trapped(u32::MAX, registers[A0 + 4].wrapping_sub(1))),
            _ => Ok(registers),
        })
    }

    fn resume(&mut self) -> Result<Result<[u32; 33], End>, GdbError> {
        let has_stopped = self.client.run_until(Instant::now() + self.timeout)?;
        self.arrive(has_stopped)
    }

    /// The hooks have a stack of their own, at the end of RAM.
    fn call_hooks(&mut self, check: &str, other: &str) -> Result<Result<u32, End>, GdbError> {
        let mut registers = self.booted;
        [registers[PC], registers[RA], registers[SP], registers[A0], registers[A0 + 1]] =
            ["xc_hooks", "xc_mailbox_stop", "xc_arena_end", check, other].map(|symbol| self.at(symbol));
        self.client.set_general(&registers)?;
        Ok(self.resume()?.map(|registers| registers[A0]))
    }

    fn step_through(&mut self, function: &str, interferes: Interferes<'_>) -> Result<End, GdbError> {
        macro_rules! or_end {
            ($outcome:expr) => {
                match $outcome? {
                    Ok(value) => value,
                    Err(end) => return Ok(end),
                }
            };
        }
        self.booted = or_end!(self.resume());
        or_end!(self.call_hooks("", "setup"));
        let (mut registers, mut steps) = (self.booted, Vec::new());
        [registers[PC], registers[RA], registers[SP]] =
            [function, "xc_mailbox_stop", "xc_stack_end"].map(|symbol| self.at(symbol));
        let (deadline, least_steps) =
            (Instant::now() + self.timeout, self.timeout.as_secs_f64() * LEAST_STEPS_A_SECOND);
        loop {
            let has_returned = registers[PC] == self.at("xc_mailbox_stop");
            if !has_returned && steps.len() as f64 >= least_steps && Instant::now() > deadline {
                return Ok(End::TimedOut(registers[PC], steps.len()));
            }
            let other = if !has_returned && interferes(steps.len(), registers[PC]) { "other_threads" } else { "" };
            match or_end!(self.call_hooks(if steps.is_empty() { "" } else { "step_verify" }, other)) {
                0 if has_returned => break,
                0 => steps.push(registers[PC]),
                result => return Ok(End::Objected(steps, "step_verify", result)),
            }
            self.client.set_general(&registers)?;
            self.client.step()?;
            registers = or_end!(self.arrive(true));
        }
        Ok(match or_end!(self.call_hooks("final_verify", "")) {
            0 => End::Passed(steps),
            result => End::Objected(steps, "final_verify", result),
        })
    }
}

impl Interleaver<'_> {
    fn run(&self, image: &Image, interferes: Interferes<'_>) -> Result<End, Finding> {
        let failed = |message: String| Finding::new(FindingKind::Platform, message);
        let mut loan = self.platform.board(image).map_err(|error| failed(error.summary()))?;
        let breakpoints: Vec<u32> = ["xc_main", "xc_trap", "xc_fail", "xc_mailbox_stop"]
            .iter()
            .flat_map(|symbol| image.symbol(symbol))
            .collect();
        let end = loan.probe().converse(|client| {
            breakpoints.iter().try_for_each(|at| client.breakpoint(*at, true))?;
            Run { client, image, timeout: self.timeout, booted: [0; 33] }.step_through(self.function, interferes)
        });
        match end {
            Ok(_) => loan.clear_breakpoints(&breakpoints),
            Err(_) => loan.probe().disconnect(),
        }
        end.map_err(|error| failed(error.to_string()))
    }

    fn symbols(&self) -> Symbolizer<'_> {
        Symbolizer::new(&self.program.elf, None, self.platform.root)
    }

    /// The last of `steps` is the one to blame.
    fn finding(&self, message: String, steps: &[u32]) -> Finding {
        let (symbols, first) = (self.symbols(), steps.len().saturating_sub(STEPS_SHOWN));
        let source = |pc: u32| symbols.find(pc).and_then(|place| place.source);
        let line = |(index, &pc): (usize, &u32)| {
            let instruction = self
                .target
                .disassemble(&self.program.elf, pc, pc + 4)
                .remove(&pc)
                .unwrap_or_else(|| format!("{pc:#x}"));
            format!(
                "step {:<4} {instruction:28} {}",
                index + 1,
                source(pc).map_or(String::new(), |source| source.to_string())
            )
        };
        let finding = Finding {
            source: steps.iter().rev().find_map(|pc| source(*pc)),
            index: Some(steps.len() as i64),
            ..Finding::new(FindingKind::Step, message)
        };
        finding.with_detail(&text::join(steps.iter().enumerate().skip(first).map(line), "\n"))
    }

    /// Interrupts once, before each of the first `count` steps in turn.
    fn breaking_points(
        &self,
        image: &Image,
        count: usize,
        deadline: Option<Instant>,
    ) -> Result<Option<Finding>, Finding> {
        let mut broken = Vec::new();
        for point in (0..count).take_while(|_| deadline.is_none_or(|deadline| Instant::now() < deadline)) {
            if let Err(objection) = self.objection(self.run(image, &mut |steps, _| steps == point)?)? {
                broken.push((point, objection));
            }
        }
        // The last is next to the instruction that does the harm.
        Ok(broken.last().map(|(point, (steps, check, result))| {
            let points = text::join(broken.iter().map(|(point, _)| point + 1), ", ");
            let blamed = if *check == "step_verify" { &steps[..] } else { &steps[..steps.len().min(point + 1)] };
            self.finding(format!("{check}() gives {result} if the other thread acts just before step {points}"), blamed)
        }))
    }

    /// The steps of a run that passed, or what a check said. Anything else is a fault.
    fn objection(&self, end: End) -> Result<Result<Vec<u32>, Objection>, Finding> {
        let placed = |kind, what: String, pc: Option<u32>| {
            let (place, source) = self.symbols().describe(pc, None);
            Err(Finding { source, ..Finding::new(kind, format!("{what}{place}")) })
        };
        let seconds = self.timeout.as_secs_f64();
        match end {
            End::Passed(steps) => Ok(Ok(steps)),
            End::Objected(steps, check, result) => Ok(Err((steps, check, result as i32))),
            End::Trapped(u32::MAX, pc) => placed(FindingKind::Trap, "a call of exit() or abort()".to_owned(), Some(pc)),
            End::Trapped(cause, pc) => placed(FindingKind::Trap, format!("a trap with mcause {cause}"), Some(pc)),
            End::TimedOut(pc, steps) => {
                let what =
                    format!("no return within {seconds} s and {steps} steps, the limit that --timeout sets; it was");
                placed(FindingKind::Timeout, what, Some(pc))
            }
            End::Hung(pc) => {
                placed(FindingKind::Timeout, format!("a hook did not return within {seconds} s; it was"), Some(pc))
            }
        }
    }

    /// The other thread must rest, or it would starve an `lr`/`sc` loop. So that no race hides in a rest, it acts all the
    /// same the first time that an instruction is reached, and a second run rests where the first did not.
    fn at_every_step(&self, image: &Image) -> Result<End, Finding> {
        let run = |phase: usize| {
            let mut seen = HashSet::new();
            self.run(image, &mut |steps, pc| seen.insert(pc) || (steps / self.rules.rest_after) % 2 == phase)
        };
        match run(0)? {
            End::Passed(steps) if steps.len() > self.rules.rest_after => run(1),
            end => Ok(end),
        }
    }

    fn objects(&self) -> Result<Option<Finding>, Finding> {
        let image =
            Image::read(&self.program.elf).map_err(|error| Finding::new(FindingKind::Platform, error.summary()))?;
        let (is_each_point, alone) = (self.rules.is_each_point, || self.run(&image, &mut |_, _| false));
        match self.objection(if is_each_point { alone() } else { self.at_every_step(&image) }?)? {
            Ok(steps) if is_each_point => self.breaking_points(&image, steps.len(), None),
            Ok(_) => Ok(None),
            Err((steps, check, result)) => {
                // Where only the end is wrong, single interruptions show which step is to blame.
                let searches = check == "final_verify" && !is_each_point && !self.rules.expects_failure;
                let is_right_alone = searches && matches!(alone(), Ok(End::Passed(_)));
                let found = is_right_alone
                    .then(|| {
                        self.breaking_points(&image, steps.len(), Some(Instant::now() + self.timeout)).ok().flatten()
                    })
                    .flatten();
                Ok(found.or_else(|| {
                    Some(self.finding(format!("{check}() gives {result} after step {}", steps.len()), &steps))
                }))
            }
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        match (self.objects(), self.rules.expects_failure) {
            (Err(finding), _) | (Ok(Some(finding)), false) => vec![finding],
            (Ok(None), true) => {
                vec![Finding::new(FindingKind::Step, "no check objected, and the testset has `expect = \"fail\"`")]
            }
            _ => Vec::new(),
        }
    }
}
