//! What `fuzz` changes in a case, apart from the case's point.

use std::sync::Arc;

use super::{ALIGNMENT, ArgKind, Array, ArrayRole, CaseSpec, Data, Poison, Reference};

/// The default variation changes nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Variation {
    /// The indices of some arguments with random values, each with the bytes that replace those values.
    pub values: Vec<(usize, Arc<[u8]>)>,
    /// The indices of some arrays that own their buffers, each with the bytes by which all of that buffer moves.
    pub shifts: Vec<(usize, usize)>,
    /// Whether the call is made twice, with its arrays filled again but its statics kept.
    pub is_repeated: bool,
    pub poison: Poison,
}

impl Variation {
    /// Unless the case `is_strict`, its float tolerances get the allowance of a corner run.
    pub fn apply_to(&self, unvaried: &Arc<CaseSpec>, is_strict: bool) -> CaseSpec {
        let mut spec = CaseSpec::clone(unvaried);
        for (arg, bytes) in &self.values {
            spec.args[*arg].set_data(Data::Bytes(bytes.clone()));
        }
        let has_setup = spec.has_setup();
        for (index, arg) in spec.args.iter_mut().enumerate() {
            let ArgKind::Array(array) = &mut arg.kind else { continue };
            array.offset += self.shift_of(array.buffer_owner(index)) / array.ty.element.bytes();
            array.per_call |= self.is_repeated && (!has_setup || is_plain_output(array));
        }
        if self.is_repeated {
            spec.calls = 2;
            spec.is_repeated = true;
        }
        spec.set_poison(self.poison);
        spec.unvaried = (!is_strict).then(|| unvaried.clone());
        spec
    }

    /// The bytes by which the buffer of the argument `owner` moves.
    pub fn shift_of(&self, owner: usize) -> usize {
        self.shifts.iter().find(|(arg, _)| *arg == owner).map_or(0, |(_, bytes)| *bytes)
    }

    /// Whether a call can be repeated. A kernel with a setup has a state, which only a reference in C has too.
    pub fn can_repeat(spec: &CaseSpec) -> bool {
        let reference_has_state = matches!(spec.reference, Reference::C { .. } | Reference::Oracle { .. });
        spec.calls == 1 && (reference_has_state || !spec.has_setup())
    }

    /// The shifts other than 0 that keep every array in the buffer of `owner` aligned.
    pub fn possible_shifts(spec: &CaseSpec, owner: usize) -> impl Iterator<Item = usize> {
        let steps = spec.arrays_in_buffer_of(owner).map(|array| array.align.max(array.ty.element.bytes()));
        let step = steps.max().unwrap_or(ALIGNMENT);
        (step..ALIGNMENT).step_by(step)
    }
}

/// Any other array may hold a part of the state that a setup has made.
fn is_plain_output(array: &Array) -> bool {
    array.role == ArrayRole::Output && array.takes_poison()
}
