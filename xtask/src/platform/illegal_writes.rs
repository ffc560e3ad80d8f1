//! Finds writes where no call may write: in an input, between the rows of an array, or in the guards around a buffer.
//!
//! The check needs no expectation, so references are held to it too.

use std::ops::Range;

use super::EndState;
use crate::base::{Finding, FindingKind, text};
use crate::spec::{Arg, ArrayRole, BlockLayout, CaseSpec, Element};
use crate::stimulus::StartState;

/// The illegal writes of the first call that makes any.
pub fn illegal_writes(spec: &CaseSpec, start: &StartState, end: &EndState) -> Vec<Finding> {
    for (call, ended) in end.calls.iter().enumerate() {
        // The first call's blocks are compared where they lie, which spares most cases a copy.
        let before_later_call = (call > 0).then(|| start.before(call, &end.calls[call - 1].blocks));
        let mut findings = Vec::new();
        for (index, (layout, after)) in start.layout.blocks.iter().zip(&ended.blocks).enumerate() {
            let before = match &before_later_call {
                Some(blocks) => &blocks[index],
                None => &start.loads[0][index].bytes,
            };
            if before != after {
                findings.extend(ChangedBlock { spec, layout, before, after }.findings());
            }
        }
        if !findings.is_empty() {
            return findings.into_iter().map(|finding| finding.in_call(call, spec.calls)).collect();
        }
    }
    Vec::new()
}

/// One block, before and after a call that has changed it.
struct ChangedBlock<'a> {
    spec: &'a CaseSpec,
    layout: &'a BlockLayout,
    before: &'a [u8],
    after: &'a [u8],
}

/// An array argument within its block.
struct Member<'a> {
    arg: &'a Arg,
    bytes: &'a Range<usize>,
}

impl ChangedBlock<'_> {
    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.layout.members.iter().map(|(arg, bytes)| Member { arg: &self.spec.args[*arg], bytes })
    }

    /// Cuts the block wherever an array starts or ends, so that all bytes of a stretch belong to the same arrays.
    fn findings(&self) -> Vec<Finding> {
        let mut edges: Vec<usize> = self
            .members()
            .flat_map(|member| [member.bytes.start, member.bytes.end])
            .chain([0, self.layout.bytes])
            .collect();
        edges.sort_unstable();
        let mut findings: Vec<Finding> =
            edges.windows(2).filter_map(|pair| self.check_stretch(pair[0]..pair[1])).collect();
        findings.extend(self.members().filter_map(|member| self.check_gaps(&member)));
        findings
    }

    /// A gap between the rows of one array may hold the rows of another.
    fn check_gaps(&self, member: &Member<'_>) -> Option<Finding> {
        let rows = member.arg.array()?.rows.filter(|_| member.is_writable())?;
        let is_illegal =
            |&at: &usize| self.before[at] != self.after[at] && !self.members().any(|one| one.may_write(at));
        let changed: Vec<usize> = member.bytes.clone().filter(is_illegal).collect();
        let indices = member.element_indices(&changed);
        let what = format!("a write in the gap after row {}, to", *indices.first()? as usize / rows.stride);
        Some(member.finding(FindingKind::Guard, &what, &indices))
    }

    fn check_stretch(&self, stretch: Range<usize>) -> Option<Finding> {
        let is_writable = self.members().any(|member| member.bytes.contains(&stretch.start) && member.is_writable());
        if is_writable || self.before[stretch.clone()] == self.after[stretch.clone()] {
            return None;
        }
        let input = self.members().find(|member| member.bytes.contains(&stretch.start));
        let changed: Vec<usize> = stretch.filter(|&at| self.before[at] != self.after[at]).collect();
        match input {
            Some(input) => Some(self.input_finding(&input, &changed)),
            None => {
                // Of two arrays that are equally near, the writable one is the likelier target.
                let nearest =
                    self.members().min_by_key(|member| (member.distance_to(changed[0]), !member.is_writable()))?;
                Some(guard_finding(&nearest, &changed))
            }
        }
    }

    fn input_finding(&self, input: &Member<'_>, changed: &[usize]) -> Finding {
        let indices = input.element_indices(changed);
        let element = input.element();
        let show_first = |block: &[u8]| element.show(element.load(&block[input.bytes.clone()], indices[0] as usize));
        // An output counts as an input in a case that must fail and leave its outputs alone.
        let is_output = input.arg.array().is_some_and(|array| array.takes_poison());
        let what = if is_output { "a call that must fail has written" } else { "this input was changed, at" };
        Finding {
            expected: Some(show_first(self.before)),
            actual: Some(show_first(self.after)),
            ..input.finding(FindingKind::InputModified, what, &indices)
        }
    }
}

fn guard_finding(nearest: &Member<'_>, changed: &[usize]) -> Finding {
    let indices = nearest.element_indices(changed);
    let what = if indices[0] < 0 {
        "a write before its start, to".to_owned()
    } else {
        let length = nearest.bytes.len() / nearest.element().bytes();
        format!("a write past its {}, to", text::count(length, "element"))
    };
    nearest.finding(FindingKind::Guard, &what, &indices)
}

impl Member<'_> {
    fn is_writable(&self) -> bool {
        self.arg.array().is_some_and(|array| array.role != ArrayRole::Input)
    }

    /// Whether the function may write this byte of the block as a part of the array.
    fn may_write(&self, at: usize) -> bool {
        if !self.is_writable() || !self.bytes.contains(&at) {
            return false;
        }
        let index = (at - self.bytes.start) / self.element().bytes();
        self.arg.array().and_then(|array| array.rows).is_none_or(|rows| rows.packed_index(index).is_some())
    }

    fn element(&self) -> Element {
        self.arg.array().map_or(Element::U8, |array| array.ty.element)
    }

    /// How far a byte of the block lies from the nearer end of the array.
    fn distance_to(&self, at: usize) -> usize {
        self.bytes.start.abs_diff(at).min(self.bytes.end.abs_diff(at))
    }

    /// The indices of the elements that hold these bytes of the block. Before the array they are negative.
    fn element_indices(&self, bytes: &[usize]) -> Vec<i64> {
        let start = self.bytes.start as i64;
        let element_bytes = self.element().bytes() as i64;
        let mut indices: Vec<i64> = bytes.iter().map(|&at| (at as i64 - start).div_euclid(element_bytes)).collect();
        indices.dedup();
        indices
    }

    /// A finding whose message is the array's name, `what`, and the elements.
    fn finding(&self, kind: FindingKind, what: &str, indices: &[i64]) -> Finding {
        let name = &self.arg.name;
        let first = indices[0];
        let elements = match indices {
            [_, .., last] => {
                format!("{} from {name}[{first}] to {name}[{last}]", text::count(indices.len(), "element"))
            }
            _ => format!("{name}[{first}]"),
        };
        let finding = Finding::new(kind, format!("{name}: {what} {elements}")).with_source(&self.arg.at);
        Finding { arg: Some(name.to_string()), index: Some(first), ..finding }
    }
}

#[cfg(test)]
mod tests;
