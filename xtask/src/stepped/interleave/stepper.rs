//! Steps once through a function, and calls the test's hooks between its instructions.
//!
//! The hooks run through `xc_hooks` in harness-c/arch/bare/hooks.S. They and the function return to the breakpoint at
//! `xc_mailbox_stop`.

use std::time::{Duration, Instant};

use crate::arch::Arch;
use crate::platform::{GdbClient, GdbError, LoadableProgram};

/// The harness has booted when it reaches this function.
const BOOTED: &str = "xc_main";
/// This function takes the cause and the pc of a trap as its first two arguments.
const TRAP_HANDLER: &str = "xc_trap";
/// `exit` and `abort` call this function, with their return address as its fifth argument.
const FAILURE_HANDLER: &str = "xc_fail";
const RETURN_POINT: &str = "xc_mailbox_stop";
/// However slow the link, a function gets this many steps for each second of its time limit.
const LEAST_STEPS_A_SECOND: f64 = 100.0;

/// Says whether the other thread acts now, given the number of steps so far and the pc.
pub type Schedule<'a> = &'a mut dyn FnMut(usize, u32) -> bool;

/// A hook that checks the shared state, and gives 0 if all is well.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    AfterEachStep,
    AtTheEnd,
}

impl Check {
    pub fn function(self) -> &'static str {
        match self {
            Self::AfterEachStep => "step_verify",
            Self::AtTheEnd => "final_verify",
        }
    }
}

/// How a run has ended that no fault has cut short.
pub struct CheckedRun {
    /// The pc of each step that was taken.
    pub steps: Vec<u32>,
    pub objection: Option<Objection>,
}

/// A check that has not given 0.
#[derive(Clone, Copy)]
pub struct Objection {
    pub check: Check,
    pub result: i32,
}

/// Why a run has not reached the checks' answer.
pub enum RunError {
    Gdb(GdbError),
    Fault(RunFault),
}

/// What the code under test has done to cut a run short.
pub enum RunFault {
    Trapped {
        cause: u32,
        pc: u32,
    },
    /// The code has called `exit` or `abort`.
    Exited {
        pc: u32,
    },
    /// The function has not returned in time.
    TimedOut {
        pc: u32,
        steps: usize,
    },
    /// `setup` or another hook has not returned in time.
    HookHung {
        pc: u32,
    },
}

impl From<GdbError> for RunError {
    fn from(error: GdbError) -> Self {
        Self::Gdb(error)
    }
}

/// Drives a core on which the program has just been loaded.
pub struct Stepper<'a> {
    pub client: &'a mut GdbClient,
    pub program: &'a LoadableProgram,
    pub arch: &'static Arch,
    pub timeout: Duration,
}

/// The addresses of the breakpoints that a [`Stepper`] needs.
pub fn breakpoints(program: &LoadableProgram) -> Vec<u32> {
    [BOOTED, TRAP_HANDLER, FAILURE_HANDLER, RETURN_POINT].iter().filter_map(|name| program.symbol(name).ok()).collect()
}

impl Stepper<'_> {
    /// Boots the harness, runs `setup`, and steps through `function` until it returns or a check objects.
    pub fn run(&mut self, function: &str, other_thread_acts: Schedule<'_>) -> Result<CheckedRun, RunError> {
        let booted = self.run_to_breakpoint()?;
        self.call_hooks(&booted, None, Some("setup"))?;

        let mut registers = self.registers_for_call(&booted, function, "xc_stack_end");
        let mut steps = Vec::new();
        let deadline = Instant::now() + self.timeout;
        let least_steps = self.timeout.as_secs_f64() * LEAST_STEPS_A_SECOND;
        loop {
            let pc = registers[self.arch.registers.pc] as u32;
            let has_returned = u64::from(pc) == self.address(RETURN_POINT);
            if !has_returned && steps.len() as f64 >= least_steps && Instant::now() > deadline {
                return Err(RunError::Fault(RunFault::TimedOut { pc, steps: steps.len() }));
            }
            let check = if steps.is_empty() { None } else { Some(Check::AfterEachStep) };
            let acts = !has_returned && other_thread_acts(steps.len(), pc);
            let objection = self.call_hooks(&booted, check, acts.then_some("other_threads"))?;
            if objection.is_some() {
                return Ok(CheckedRun { steps, objection });
            }
            if has_returned {
                let objection = self.call_hooks(&booted, Some(Check::AtTheEnd), None)?;
                return Ok(CheckedRun { steps, objection });
            }
            steps.push(pc);
            registers = self.step(&registers)?;
        }
    }

    /// A function that the program lacks, such as an absent `setup`, has the address 0, which `xc_hooks` skips.
    fn address(&self, symbol: &str) -> u64 {
        self.program.symbol(symbol).map_or(0, u64::from)
    }

    /// The registers with which a call of `function` starts. `booted` has them as the harness has set them up.
    fn registers_for_call(&self, booted: &[u64], function: &str, stack_end: &str) -> Vec<u64> {
        let layout = &self.arch.registers;
        let mut registers = booted.to_vec();
        registers[layout.pc] = self.address(function);
        registers[layout.return_address] = self.address(RETURN_POINT);
        registers[layout.stack_pointer] = self.address(stack_end);
        registers
    }

    /// Calls `check`, and then `action` unless the check objects. The hooks have their own stack, at the end of RAM.
    fn call_hooks(
        &mut self,
        booted: &[u64],
        check: Option<Check>,
        action: Option<&str>,
    ) -> Result<Option<Objection>, RunError> {
        let layout = &self.arch.registers;
        let mut registers = self.registers_for_call(booted, "xc_hooks", "xc_arena_end");
        registers[layout.argument(0)] = check.map_or(0, |check| self.address(check.function()));
        registers[layout.argument(1)] = action.map_or(0, |action| self.address(action));
        self.client.registers(self.arch).set_general(&registers)?;
        let returned = self.run_to_breakpoint()?;
        let result = returned[layout.first_argument] as i32;
        Ok(match check {
            Some(check) if result != 0 => Some(Objection { check, result }),
            _ => None,
        })
    }

    /// Executes one instruction from these registers, and gives the registers after it.
    fn step(&mut self, registers: &[u64]) -> Result<Vec<u64>, RunError> {
        self.client.registers(self.arch).set_general(registers)?;
        self.client.step()?;
        let registers = self.client.registers(self.arch).general()?;
        self.unless_faulted(registers)
    }

    /// Gives the registers at the next breakpoint.
    fn run_to_breakpoint(&mut self) -> Result<Vec<u64>, RunError> {
        let has_stopped = self.client.run_until(Instant::now() + self.timeout)?;
        let registers = self.client.registers(self.arch).general()?;
        if !has_stopped {
            return Err(RunError::Fault(RunFault::HookHung { pc: registers[self.arch.registers.pc] as u32 }));
        }
        self.unless_faulted(registers)
    }

    /// Gives the registers back, unless they show the core at one of the harness's handlers of faults.
    fn unless_faulted(&self, registers: Vec<u64>) -> Result<Vec<u64>, RunError> {
        let layout = &self.arch.registers;
        let argument = |index: usize| registers[layout.argument(index)] as u32;
        let pc = registers[layout.pc];
        if pc == self.address(TRAP_HANDLER) {
            Err(RunError::Fault(RunFault::Trapped { cause: argument(0), pc: argument(1) }))
        } else if pc == self.address(FAILURE_HANDLER) {
            // The byte before a return address belongs to the call.
            Err(RunError::Fault(RunFault::Exited { pc: argument(4).wrapping_sub(1) }))
        } else {
            Ok(registers)
        }
    }
}
