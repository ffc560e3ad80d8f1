//! Holds implementations against the expectation, and against each other.

use super::isa::Observed;
use super::machine::{BEFORE_DATA, State};
use crate::base::{Finding, FindingKind, Location, text};
use crate::spec::stepped::{Register, TRAPS};

const ROWS: usize = 12;

#[derive(Clone, Copy)]
enum Part {
    Trap,
    Register(Register),
    Byte(usize),
}

impl Part {
    fn of(self, state: &State) -> Option<u32> {
        match self {
            Self::Trap => Some(state.trap.unwrap_or(u32::MAX)),
            Self::Register(register) => state.registers.get(&register).copied(),
            Self::Byte(at) => state.memory.get(at).copied().map(u32::from),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Trap => "trap".to_owned(),
            Self::Register(register) => register.to_string(),
            Self::Byte(at) => format!("data[{}]", at as isize - BEFORE_DATA as isize),
        }
    }

    fn show(self, state: &State) -> String {
        match (self, self.of(state)) {
            (_, None) | (Self::Trap, Some(u32::MAX)) => "none".to_owned(),
            (Self::Trap, Some(cause)) => TRAPS
                .iter()
                .find(|(_, known)| *known == cause)
                .map_or(cause.to_string(), |(name, _)| (*name).to_owned()),
            (Self::Byte(_), Some(byte)) => format!("{byte:#04x}"),
            (_, Some(word)) => format!("{word:#010x}"),
        }
    }
}

/// The first of `all` is the run's own platform. Without an expectation, values also agree where they lie equally far
/// from the start of each one's RAM, since those are addresses.
pub fn compare_states(all: &[Observed], at: &Location) -> Vec<Finding> {
    let ends: Result<Vec<&State>, &Finding> = all.iter().map(|one| one.end.as_ref()).collect();
    let ends = match ends {
        Ok(ends) => ends,
        Err(fault) => return vec![fault.clone().with_source(at)],
    };
    let is_wrong = |part: &Part| {
        all.iter().zip(&ends).any(|(one, end)| match (&one.expected, part.of(ends[0]), part.of(end)) {
            (Some(expected), ..) => part.of(expected) != part.of(end),
            (None, Some(own), Some(other)) => {
                own != other && own.wrapping_sub(all[0].ram) != other.wrapping_sub(one.ram)
            }
            _ => false,
        })
    };
    let parts = [Part::Trap]
        .into_iter()
        .chain(Register::all(true).map(Part::Register))
        .chain((0..ends[0].memory.len()).map(Part::Byte));
    let wrong: Vec<Part> = parts.filter(is_wrong).collect();
    let Some(first) = wrong.first() else { return Vec::new() };
    let expected = all[0].expected.as_ref();
    let header = [String::new()]
        .into_iter()
        .chain(expected.map(|_| "expected".to_owned()))
        .chain(all.iter().map(|one| one.name.clone()));
    let row = |part: &Part| {
        [part.name()]
            .into_iter()
            .chain(expected.into_iter().chain(ends.iter().copied()).map(|state| part.show(state)))
            .collect()
    };
    let rows: Vec<Vec<String>> = [header.collect()].into_iter().chain(wrong.iter().take(ROWS).map(row)).collect();
    let more = if wrong.len() > 1 { format!(" and {} more", wrong.len() - 1) } else { String::new() };
    let what = if expected.is_some() { "the end state is wrong" } else { "the implementations disagree" };
    let finding = Finding {
        arg: Some(first.name()),
        expected: Some(rows[1][if expected.is_some() { 1 } else { 2 }].clone()),
        actual: Some(first.show(ends[0])),
        ..Finding::new(FindingKind::State, format!("{what} in {}{more}", first.name()))
    };
    vec![finding.with_source(at).with_detail(&text::table(&rows))]
}
