//! Words what measuring has found, and what the draft assumes, for a person to review.

use super::hints::Hint;
use super::model::{Leaf, Model, Source};
use super::ranges::holds_indices;
use super::sample::{Quality, Sample};
use crate::base::text;
use crate::spec::ArrayRole;

/// `good` are the calls that have worked, and `faults` those that have crashed or hung.
pub fn note_findings(model: &mut Model, good: &[Sample], faults: &[Sample], quality: Quality) {
    let at = |sample: &Sample| {
        if model.sizes().is_empty() { String::new() } else { format!(" at {}", model.show_sizes(&sample.values)) }
    };
    let mut notes = Vec::new();
    let underruns = good.iter().filter_map(|sample| Some((sample, sample.underrun()?)));
    if let Some((sample, leaf)) = underruns.min_by_key(|(sample, _)| sample.steps) {
        let verb = if sample.footprints[leaf].written.start < 0 { "writes" } else { "reads" };
        notes.push(format!(
            "finding: the function {verb} before the start of `{}`{}",
            model.leaves[leaf].path,
            at(sample)
        ));
    }
    if let Some(sample) = faults.first() {
        notes.push(format!("finding: a call{} {}; the sweep leaves it out", at(sample), sample.trouble));
    }
    let has_inputs = model.leaves.iter().any(|leaf| leaf.is_random_input() || matches!(leaf.source, Source::Unused(_)));
    let all_alike = good.iter().all(|sample| sample.key_of_results() == good[0].key_of_results());
    if quality.tame < 0.5 {
        notes.push("most results are NaN, infinite or huge, in every range that was tried".to_owned());
    } else if quality.varied == 0.0 && all_alike && (has_inputs || good.len() > 1) {
        notes.push("the results are the same for all the inputs that were tried".to_owned());
    }
    model.review.extend(notes);
}

/// Notes the choices that would hide a mistake of the function's.
pub fn note_assumptions(model: &mut Model) {
    let mut with_init = Vec::new();
    model.for_each_struct(&mut |whole| with_init.extend(whole.init.as_ref().map(|_| whole.path.clone())));
    let is_ignored = |leaf: &Leaf| {
        let should_matter = leaf.hint == Hint::Step || (leaf.hint == Hint::Size && leaf.parent().is_empty());
        should_matter && matches!(leaf.source, Source::Unused(_))
    };
    let is_stale_state = |leaf: &Leaf| {
        let is_read_first = leaf.buffer.as_ref().is_some_and(|buffer| buffer.role == ArrayRole::Inplace);
        is_read_first && leaf.hint == Hint::Scratch && with_init.iter().any(|path| path == leaf.parent())
    };
    let mut notes = Vec::new();
    let mut note = |is_meant: &dyn Fn(&Leaf) -> bool, before: &str, after: &str| {
        let names =
            text::join(model.leaves.iter().filter(|leaf| is_meant(leaf)).map(|leaf| format!("`{}`", leaf.path)), ", ");
        if !names.is_empty() {
            notes.push(format!("{before} {names}{after}"));
        }
    };
    note(&is_ignored, "the function ignores", "");
    note(&holds_indices, "the draft gives", " only values up to 3, since others lead outside the arrays");
    note(&is_stale_state, "the function reads parts of", " that the initialiser has not written");
    model.review.extend(notes);
}
