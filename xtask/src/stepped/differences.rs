//! Holds the end states of an instruction test against the expectation and against each other, and makes a finding of
//! what differs.

use super::implementation::Observed;
use super::state::{BEFORE_DATA, State};
use crate::base::{Finding, FindingKind, Location, text};
use crate::spec::stepped::{Register, TRAPS};

/// The table of a finding lists this many of the wrong parts.
const MOST_ROWS: usize = 12;
/// The value of [`Part::Trap`] in a state without a trap.
const NO_TRAP: u64 = u64::MAX;

/// One thing that two states can differ in.
#[derive(Clone, Copy)]
enum Part {
    Trap,
    Register(Register),
    /// A byte of the watched memory, by its index.
    Byte(usize),
}

impl Part {
    fn all(state: &State) -> impl Iterator<Item = Self> {
        let registers = Register::all(true).map(Self::Register);
        let bytes = (0..state.memory.len()).map(Self::Byte);
        [Self::Trap].into_iter().chain(registers).chain(bytes)
    }

    /// The value is absent for a register that the implementation does not show.
    fn value_in(self, state: &State) -> Option<u64> {
        match self {
            Self::Trap => Some(state.trap.map_or(NO_TRAP, u64::from)),
            Self::Register(register) => state.registers.get(&register).copied(),
            Self::Byte(index) => state.memory.get(index).copied().map(u64::from),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Trap => "trap".to_owned(),
            Self::Register(register) => register.to_string(),
            Self::Byte(index) => format!("data[{}]", index as isize - BEFORE_DATA as isize),
        }
    }

    fn show(self, state: &State) -> String {
        match (self, self.value_in(state)) {
            (_, None) | (Self::Trap, Some(NO_TRAP)) => "none".to_owned(),
            (Self::Trap, Some(cause)) => trap_name(cause as u32),
            (Self::Byte(_), Some(byte)) => format!("{byte:#04x}"),
            (Self::Register(_), Some(word)) => format!("{word:#010x}"),
        }
    }
}

/// The name by which a testset expects the trap, or else its number.
fn trap_name(cause: u32) -> String {
    match TRAPS.iter().find(|(_, known)| *known == cause) {
        Some((name, _)) => (*name).to_owned(),
        None => cause.to_string(),
    }
}

/// An implementation that has reached an end state.
struct Finished<'a> {
    observed: &'a Observed,
    end: &'a State,
}

impl Finished<'_> {
    /// Without an expectation, a part must agree with the run's `own` implementation. Values also agree where they lie
    /// equally far from the start of each one's RAM, since those are addresses.
    fn is_wrong_in(&self, part: Part, own: &Self) -> bool {
        if let Some(expected) = &self.observed.expected {
            return part.value_in(expected) != part.value_in(self.end);
        }
        let Some(value) = part.value_in(self.end) else { return false };
        let Some(own_value) = part.value_in(own.end) else { return false };
        let from_ram = |value: u64, observed: &Observed| {
            value.wrapping_sub(observed.ram_start.into()) & observed.arch.register_mask()
        };
        let is_same_address = from_ram(value, self.observed) == from_ram(own_value, own.observed);
        value != own_value && !is_same_address
    }
}

/// Gives at most one finding for a case. The first of `all` is the run's own platform.
pub fn compare_states(all: &[Observed], at: &Location) -> Vec<Finding> {
    let mut finished = Vec::new();
    for observed in all {
        match &observed.end {
            Ok(end) => finished.push(Finished { observed, end }),
            Err(fault) => return vec![fault.clone().with_source(at)],
        }
    }
    let own = &finished[0];
    let is_wrong = |part: &Part| finished.iter().any(|other| other.is_wrong_in(*part, own));
    let wrong: Vec<Part> = Part::all(own.end).filter(is_wrong).collect();
    if wrong.is_empty() {
        return Vec::new();
    }
    vec![describe(&wrong, &finished).with_source(at)]
}

fn describe(wrong: &[Part], finished: &[Finished<'_>]) -> Finding {
    let own = &finished[0];
    let first = wrong[0];
    let (what, standard) = match &own.observed.expected {
        Some(expected) => ("the end state is wrong", expected),
        None => ("the implementations disagree", finished[1].end),
    };
    let mut message = format!("{what} in {}", first.name());
    if wrong.len() > 1 {
        message += &format!(" and {} more", wrong.len() - 1);
    }
    let finding = Finding {
        arg: Some(first.name()),
        expected: Some(first.show(standard)),
        actual: Some(first.show(own.end)),
        ..Finding::new(FindingKind::State, message)
    };
    finding.with_detail(&table(wrong, finished))
}

/// The table has a row for each wrong part, and a column for the expectation and for each implementation.
fn table(wrong: &[Part], finished: &[Finished<'_>]) -> String {
    let mut header = vec![String::new()];
    let mut columns = Vec::new();
    if let Some(expected) = &finished[0].observed.expected {
        header.push("expected".to_owned());
        columns.push(expected);
    }
    for implementation in finished {
        header.push(implementation.observed.name.clone());
        columns.push(implementation.end);
    }
    let mut rows = vec![header];
    for part in wrong.iter().take(MOST_ROWS) {
        let mut row = vec![part.name()];
        row.extend(columns.iter().map(|state| part.show(state)));
        rows.push(row);
    }
    text::table(&rows)
}
