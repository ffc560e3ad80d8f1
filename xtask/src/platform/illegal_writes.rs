//! Writes where no call may write. They need no expectation, so references are held to this too.

use super::EndState;
use crate::base::{Finding, FindingKind, text};
use crate::spec::{ArrayRole, BlockLayout, CaseSpec};
use crate::stimulus::StartState;

/// Those of the first call that has any.
pub fn illegal_writes(spec: &CaseSpec, start: &StartState, end: &EndState) -> Vec<Finding> {
    for (call, ended) in end.calls.iter().enumerate() {
        let later = (call > 0).then(|| start.before(call, &end.calls[call - 1].blocks));
        let mut findings = Vec::new();
        for (index, (block, after)) in start.layout.blocks.iter().zip(&ended.blocks).enumerate() {
            let before = later.as_ref().map_or(&start.loads[0][index].bytes, |blocks| &blocks[index]);
            if before != after {
                findings.extend(in_block(spec, block, before, after));
            }
        }
        if !findings.is_empty() {
            return findings.into_iter().map(|finding| finding.in_call(call, spec.calls)).collect();
        }
    }
    Vec::new()
}

fn in_block(spec: &CaseSpec, block: &BlockLayout, before: &[u8], after: &[u8]) -> Vec<Finding> {
    let is_writable = |arg: usize| spec.args[arg].array().is_some_and(|array| array.role != ArrayRole::Input);
    let mut edges: Vec<usize> =
        block.members.iter().flat_map(|(_, range)| [range.start, range.end]).chain([0, block.bytes]).collect();
    edges.sort_unstable();
    let mut findings = Vec::new();
    for stretch in edges.windows(2).map(|pair| pair[0]..pair[1]) {
        let mut owners = block.members.iter().filter(|(_, range)| range.contains(&stretch.start));
        if owners.clone().any(|(arg, _)| is_writable(*arg)) || before[stretch.clone()] == after[stretch.clone()] {
            continue;
        }
        let changed: Vec<usize> = stretch.clone().filter(|&at| before[at] != after[at]).collect();
        let owner = owners.next();
        let distance = |(arg, range): &&(usize, std::ops::Range<usize>)| {
            (range.start.abs_diff(changed[0]).min(range.end.abs_diff(changed[0])), !is_writable(*arg))
        };
        let Some((arg, range)) = owner.or(block.members.iter().min_by_key(distance)) else { continue };
        let (arg, element) =
            (&spec.args[*arg], spec.args[*arg].array().map_or(crate::spec::Element::U8, |array| array.ty.element));
        let mut elements: Vec<i64> =
            changed.iter().map(|&at| (at as i64 - range.start as i64).div_euclid(element.bytes() as i64)).collect();
        elements.dedup();
        let (name, first, len) = (&arg.name, elements[0], range.len() / element.bytes());
        let which = match elements[1..].last() {
            None => format!("{name}[{first}]"),
            Some(last) => format!("{} from {name}[{first}] to {name}[{last}]", text::count(elements.len(), "element")),
        };
        let mut finding = match owner {
            Some(_) => Finding::new(FindingKind::InputModified, format!("{name}: this input was changed, at {which}")),
            None if first < 0 => {
                Finding::new(FindingKind::Guard, format!("{name}: a write before its start, to {which}"))
            }
            None => Finding::new(
                FindingKind::Guard,
                format!("{name}: a write past its {}, to {which}", text::count(len, "element")),
            ),
        };
        if owner.is_some() {
            let show = |bytes: &[u8]| Some(element.show(element.load(&bytes[range.clone()], first as usize)));
            (finding.expected, finding.actual) = (show(before), show(after));
        }
        findings.push(Finding { arg: Some(name.to_string()), index: Some(first), ..finding.with_source(&arg.at) });
    }
    findings
}
