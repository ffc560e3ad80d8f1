//! What a result may be: per element an interval, and whether an infinity or NaN may appear.

use crate::base::Location;
use crate::spec::{CaseSpec, Element, Interval, ReturnKind, Tolerance};
use crate::stimulus::StartState;

/// A returned null pointer, among the offsets that a stub gives for pointers.
const NULL_OFFSET: u64 = 1 << 63;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// An argument, by index.
    Arg(usize),
    Return,
    /// A returned pointer, as a byte offset into this argument.
    Pointer(usize),
}

impl Subject {
    /// Each checked result of a case, with its element type and tolerance.
    pub fn all(spec: &CaseSpec) -> impl Iterator<Item = (Self, Element, Tolerance)> {
        let arrays =
            spec.arrays().filter_map(|(index, _, array)| Some((Self::Arg(index), array.ty.element, array.check?)));
        arrays.chain(spec.returns.iter().map(|returns| match returns.kind {
            ReturnKind::Value { ty, tolerance } => (Self::Return, ty.element, tolerance),
            ReturnKind::PointerInto(arg) => (Self::Pointer(arg), Element::I64, Tolerance::default()),
        }))
    }

    /// How many elements it has.
    pub fn len(self, spec: &CaseSpec) -> usize {
        if let Self::Arg(index) = self { spec.args[index].array().map_or(1, |array| array.len) } else { 1 }
    }

    pub fn name(self, spec: &CaseSpec) -> &str {
        if let Self::Arg(index) = self { &spec.args[index].name } else { "return" }
    }

    pub fn location(self, spec: &CaseSpec) -> Option<&Location> {
        if let Self::Arg(index) = self {
            Some(&spec.args[index].at)
        } else {
            spec.returns.as_ref().map(|returns| &returns.at)
        }
    }

    /// Its bytes within a call's blocks or return value.
    pub fn bytes<'a>(
        self,
        start: &StartState,
        element: Element,
        blocks: &'a [Vec<u8>],
        returned: &'a [u8; 8],
    ) -> &'a [u8] {
        match self {
            Self::Arg(index) => start.layout.find(index).map_or(&[], |(block, range)| &blocks[block][range]),
            _ => &returned[..element.bytes()],
        }
    }

    pub fn show(self, spec: &CaseSpec, element: Element, bits: u64) -> String {
        let Self::Pointer(index) = self else { return element.show(bits) };
        let arg = &spec.args[index];
        let (offset, size) = (bits as i64, arg.array().map_or(1, |array| array.ty.element.bytes()) as i64);
        match () {
            () if bits == NULL_OFFSET => "NULL".to_owned(),
            () if offset % size == 0 => format!("&{}[{}]", arg.name, offset / size),
            () => format!("{} {offset:+} bytes", arg.name),
        }
    }
}

/// One checked result of one call.
#[derive(Debug, Clone)]
pub struct Expected {
    pub subject: Subject,
    pub element: Element,
    pub tolerance: Tolerance,
    /// The reference's own values.
    pub nominal: Vec<u8>,
    /// By element, whether the reference left it alone, so that no tolerance applies. It may be empty.
    pub unwritten: Vec<bool>,
    /// By element, what is right before any tolerance. Where it is empty, only the nominal value is.
    pub bounds: Vec<Interval>,
    /// By element, what would be right in any order of summation. It may be empty.
    pub in_any_order: Vec<Interval>,
    /// Whether exact arithmetic gave these floats, so that each has an interval even where `bounds` is empty.
    pub is_proven: bool,
    /// Whether the bounds include the tolerance.
    pub is_widened: bool,
    /// Whether 0.0 and -0.0 differ.
    pub signed_zeros: bool,
}

impl Expected {
    pub fn new((subject, element, tolerance): (Subject, Element, Tolerance), nominal: Vec<u8>) -> Self {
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
        }
    }

    /// Whether its elements have intervals of their own, before any tolerance.
    pub fn has_bounds(&self) -> bool {
        self.is_proven || !self.bounds.is_empty()
    }

    pub fn len(&self) -> usize {
        self.nominal.len() / self.element.bytes()
    }

    pub fn is_unwritten(&self, index: usize) -> bool {
        self.unwritten.get(index) == Some(&true)
    }

    pub fn interval(&self, index: usize) -> Interval {
        let nominal = self.element.load(&self.nominal, index);
        let base = self.bounds.get(index).copied().unwrap_or_else(|| Interval::only(self.element, nominal));
        match self.tolerance {
            _ if self.is_widened || self.tolerance.is_exact() || self.is_unwritten(index) => base,
            // An SNR alone judges the whole array, and asks of each element only that it is a number.
            Tolerance { abs: 0.0, rel: 0.0, ulp: 0.0, .. } if base.low <= base.high => {
                Interval { low: self.element.ranks().0, high: self.element.ranks().1, ..base }
            }
            _ => base.widened(self.element, nominal, &self.tolerance),
        }
    }

    pub fn admits(&self, index: usize, actual: u64) -> bool {
        let nominal = self.element.load(&self.nominal, index);
        let is_other_zero = actual != nominal && self.element.rank(actual) == 0 && self.element.rank(nominal) == 0;
        self.interval(index).admits(self.element, actual)
            && !(is_other_zero && (self.signed_zeros || self.is_unwritten(index)))
    }
}

#[derive(Debug, Clone)]
pub struct Expectation {
    pub calls: Vec<Vec<Expected>>,
}

impl Expectation {
    /// By call, the blocks as a kernel that agrees with the reference to the bit would leave them.
    pub fn foreseen(&self, start: &StartState) -> Vec<Vec<Vec<u8>>> {
        let mut all: Vec<Vec<Vec<u8>>> = Vec::new();
        for (call, results) in self.calls.iter().enumerate() {
            let mut blocks = start.before(call, all.last().map_or(&[], Vec::as_slice));
            for expected in results {
                if let Subject::Arg(arg) = expected.subject
                    && let Some((block, range)) = start.layout.find(arg)
                {
                    blocks[block][range].copy_from_slice(&expected.nominal);
                }
            }
            all.push(blocks);
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(element: Element, tolerance: Tolerance, nominal: u64, actual: u64) -> bool {
        Expected::new((Subject::Return, element, tolerance), element.pack(&[nominal])).admits(0, actual)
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
