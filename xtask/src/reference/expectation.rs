//! What a reference expects of a case: for each element of each result an interval, and whether an infinity or NaN
//! may appear.

use super::{CheckedResult, Subject};
use crate::platform::{CallEnd, EndState};
use crate::spec::{CaseSpec, Element, Interval, Tolerance};
use crate::stimulus::StartState;

/// What is expected of one checked result in one call. Most kinds of reference give only the nominal values.
#[derive(Debug, Clone)]
pub struct Expected {
    pub subject: Subject,
    pub element: Element,
    pub tolerance: Tolerance,
    /// The reference's own values, little-endian.
    pub nominal: Vec<u8>,
    /// For each element, whether the reference left it alone, so that no tolerance applies. The list may be empty.
    pub unwritten: Vec<bool>,
    /// For each element, what is right before any tolerance. If the list is empty, only the nominal values are right.
    pub bounds: Vec<Interval>,
    /// For each element, what would be right in any order of summation. The list may be empty.
    pub in_any_order: Vec<Interval>,
    /// Whether exact arithmetic gave these floats, so that each has an interval even where `bounds` is empty.
    pub is_proven: bool,
    /// Whether the bounds include the tolerance.
    pub is_widened: bool,
    /// Whether 0.0 and -0.0 differ.
    pub signed_zeros: bool,
    /// Noise with a Euclidean norm up to this passes, whatever the signal-to-noise ratio.
    pub allowed_noise: f64,
    pub free_elements: FreeElements,
    /// For each element, whether it is no part of the result, and so may have any value. The list may be empty.
    pub ignored: Vec<bool>,
}

/// The elements with a tolerance that may have any value, by the allowance of a corner run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FreeElements {
    None,
    /// Those for which the reference has no finite value.
    NotFinite,
    All,
}

impl Expected {
    /// Expects exactly the `nominal` values, which must be [`CheckedResult::size`] bytes.
    pub fn new(checked: CheckedResult, nominal: Vec<u8>) -> Self {
        let CheckedResult { subject, element, tolerance } = checked;
        Self {
            subject,
            element,
            tolerance,
            nominal,
            unwritten: Vec::new(),
            bounds: Vec::new(),
            in_any_order: Vec::new(),
            is_proven: false,
            is_widened: false,
            signed_zeros: tolerance.is_exact() && !tolerance.is_pulp_dsp,
            allowed_noise: 0.0,
            free_elements: FreeElements::None,
            ignored: Vec::new(),
        }
    }

    /// Whether the elements have intervals of their own, before any tolerance.
    pub fn has_bounds(&self) -> bool {
        self.is_proven || !self.bounds.is_empty()
    }

    pub fn len(&self) -> usize {
        self.nominal.len() / self.element.bytes()
    }

    pub fn is_unwritten(&self, index: usize) -> bool {
        self.unwritten.get(index) == Some(&true) || self.is_ignored(index)
    }

    pub fn is_ignored(&self, index: usize) -> bool {
        self.ignored.get(index) == Some(&true)
    }

    fn any_value(&self) -> Interval {
        let (least, greatest) = self.element.ranks();
        Interval { plus_inf: true, minus_inf: true, nan: true, ..Interval::between(least, greatest) }
    }

    /// The bits of one element's nominal value.
    pub fn nominal_at(&self, index: usize) -> u64 {
        self.element.load(&self.nominal, index)
    }

    /// The indices of the finite values that the reference has written.
    pub fn signal_indices(&self) -> impl Iterator<Item = usize> {
        let is_finite = |index: usize| self.element.to_f64(self.nominal_at(index)).is_finite();
        (0..self.len()).filter(move |&index| is_finite(index) && !self.is_unwritten(index))
    }

    /// The magnitudes of the finite values that the reference has written.
    pub fn magnitudes(&self) -> impl Iterator<Item = f64> {
        self.signal_indices().map(|index| self.element.to_f64(self.nominal_at(index)).abs())
    }

    /// The values that one element may have, with the tolerance.
    pub fn interval(&self, index: usize) -> Interval {
        if self.is_ignored(index) {
            return self.any_value();
        }
        let nominal = self.nominal_at(index);
        let bounds = match self.bounds.get(index) {
            Some(bounds) => *bounds,
            None => Interval::only(self.element, nominal),
        };
        if self.is_widened || self.tolerance.is_exact() || self.is_unwritten(index) {
            return bounds;
        }
        let is_free = match self.free_elements {
            FreeElements::None => false,
            FreeElements::NotFinite => !bounds.has_finite_values(),
            FreeElements::All => true,
        };
        if is_free {
            return self.any_value();
        }
        if !self.tolerance.has_slack_per_element() && bounds.has_finite_values() {
            // An SNR alone judges the whole array, and asks of each element only that it is a number.
            let (least, greatest) = self.element.ranks();
            return Interval { low: least, high: greatest, ..bounds };
        }
        bounds.widened(self.element, nominal, &self.tolerance)
    }

    /// Whether `actual` is a right value for one element.
    pub fn admits(&self, index: usize, actual: u64) -> bool {
        let nominal = self.nominal_at(index);
        let is_other_zero = actual != nominal && self.element.rank(actual) == 0 && self.element.rank(nominal) == 0;
        if is_other_zero && (self.signed_zeros || self.is_unwritten(index)) && !self.is_ignored(index) {
            return false;
        }
        self.interval(index).admits(self.element, actual)
    }
}

/// What a reference expects of a whole case.
#[derive(Debug, Clone)]
pub struct Expectation {
    /// For each call, its results in the order of [`CheckedResult::all`].
    pub calls: Vec<Vec<Expected>>,
}

impl Expectation {
    /// An expectation that has an empty list of results for each call.
    pub fn without_results(spec: &CaseSpec) -> Self {
        Self { calls: vec![Vec::new(); spec.calls as usize] }
    }

    /// Asks `expect` about each result of each call that a reference must compute. The first call has the number 0.
    pub fn of_each_result(spec: &CaseSpec, mut expect: impl FnMut(usize, CheckedResult) -> Expected) -> Self {
        let mut calls = Vec::new();
        for call in 0..spec.calls as usize {
            calls.push(CheckedResult::to_compute(spec).map(|checked| expect(call, checked)).collect());
        }
        Self { calls }
    }

    /// Expects the results that another run of the case has left.
    pub fn of_end_state(spec: &CaseSpec, start: &StartState, end: &EndState) -> Self {
        Self { calls: end.calls.iter().map(|ended| results_of_call(spec, start, ended)).collect() }
    }

    /// The results of all calls.
    pub fn results(&self) -> impl Iterator<Item = &Expected> {
        self.calls.iter().flatten()
    }

    /// For each call, the blocks as a kernel that agrees with the reference to the bit would leave them.
    pub fn foreseen(&self, start: &StartState) -> Vec<Vec<Vec<u8>>> {
        let mut by_call: Vec<Vec<Vec<u8>>> = Vec::new();
        for (call, results) in self.calls.iter().enumerate() {
            let previous = by_call.last().map_or(&[][..], Vec::as_slice);
            let mut blocks = start.before(call, previous);
            for expected in results {
                if let Subject::Arg(arg) = expected.subject
                    && let Some((block, range)) = start.layout.find(arg)
                {
                    blocks[block][range].copy_from_slice(&expected.nominal);
                }
            }
            by_call.push(blocks);
        }
        by_call
    }
}

fn results_of_call(spec: &CaseSpec, start: &StartState, ended: &CallEnd) -> Vec<Expected> {
    let returned = ended.returned.to_le_bytes();
    let mut results = Vec::new();
    for checked in CheckedResult::all(spec) {
        let bytes = checked.subject.bytes(start, checked.element, &ended.blocks, &returned);
        results.push(Expected::new(checked, bytes.to_vec()));
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(element: Element, tolerance: Tolerance, nominal: u64, actual: u64) -> bool {
        let checked = CheckedResult { subject: Subject::Return, element, tolerance };
        Expected::new(checked, element.pack(&[nominal])).admits(0, actual)
    }

    #[test]
    fn float_tolerances_end_where_they_say() {
        let bits = |value: f32| u64::from(value.to_bits());
        let abs = |abs| Tolerance { abs, ..Default::default() };
        assert!(admits(Element::F32, abs(0.5), bits(1.0), bits(1.5)));
        assert!(!admits(Element::F32, abs(0.5), bits(1.0), bits(1.5) + 1));
        assert!(!admits(Element::F32, abs(1e-7), bits(1.0), bits(1.0) + 1), "rounding must not add an ulp");
        assert!(!admits(Element::F32, abs(1e300), bits(f32::MAX), bits(f32::INFINITY)));
        let ulp = Tolerance { ulp: 2.0, ..Default::default() };
        assert!(admits(Element::F32, ulp, 1, bits(-0.0) + 1));
        assert!(!admits(Element::F32, ulp, 1, bits(-0.0) + 2));
    }

    #[test]
    fn exact_floats_match_by_bits_except_nan() {
        assert!(!admits(Element::F32, Tolerance::default(), 0, 0x8000_0000));
        assert!(admits(Element::F32, Tolerance::default(), 0x7fc0_0000, 0xffc0_0001));
    }

    #[test]
    fn pulp_dsp_tolerances_wrap_but_admit_nothing_far_off() {
        let abs = Tolerance { abs: 2.0, is_pulp_dsp: true, ..Default::default() };
        assert!(admits(Element::I16, abs, 0x7fff, 0x8001));
        assert!(!admits(Element::I16, abs, 0x7fff, 0x8002));
        assert!(!admits(Element::I16, abs, 0x7fff, 0));
        let rel = Tolerance { abs: 0.0, rel: 0.01, ..abs };
        assert!(admits(Element::I32, rel, 101, 103) && !admits(Element::I32, rel, 101, 104));
        assert!(admits(Element::F32, Tolerance { rel: 0.0, ..rel }, 0, 0x8000_0000));
    }

    #[test]
    fn integer_tolerances_do_not_wrap() {
        let abs = Tolerance { abs: 2.0, ..Default::default() };
        assert!(admits(Element::I16, abs, 0x7fff, 0x7ffd));
        assert!(!admits(Element::I16, abs, 0x7fff, 0x8000));
        assert!(!admits(Element::U64, abs, u64::MAX, u64::MAX - 3));
    }
}
