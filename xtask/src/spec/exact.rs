//! An operation that crosscheck computes itself: which elements of its inputs make up each of its outputs.

use super::Element;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Sum,
    Mean,
    Power,
    Dot,
    Add,
    Sub,
    Mul,
    Scale,
    Matmul,
    Conv,
    Correlate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    /// To the nearest value, with halves rounded up.
    Nearest,
}

/// When a fixed-point version shifts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    /// Once, after the whole sum.
    Sum,
    /// After each term.
    Each,
    /// After any grouping of the terms.
    Any,
}

/// An operation with its inputs and its options. docs/references.md describes them.
#[derive(Debug, Clone)]
pub struct Exact {
    pub op: Op,
    /// The indices of the arguments `a` and `b`. An operation on one array has that array twice.
    pub inputs: [usize; 2],
    /// A matrix product's m, n and o.
    pub shape: [usize; 3],
    pub transpose_b: bool,
    /// Whether a convolution has only the outputs where one input covers the other.
    pub is_valid_only: bool,
    pub saturate: bool,
    /// Without a rounding mode, shifts round down and a mean towards zero, as in C.
    pub rounding: Option<Rounding>,
    pub shift: Shift,
    /// The integer type in which sums wrap, or the float type in which they round. Without an accumulator, integers
    /// are exact, and floats round as the result does.
    pub accumulator: Option<Element>,
    /// Whether floats may be summed in any order, and not only in the `normal` orders.
    pub any_order: bool,
    /// Whether each two elements are the real and the imaginary part of one number. The factor of `scale` stays real.
    pub is_complex: bool,
    /// For each input, whether the operation takes its complex conjugate.
    pub conjugates: [bool; 2],
}

/// The terms of one output: `a[a_at + k]` with `b[b_at + k * b_step]`, for k below `count`.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub a_at: usize,
    pub b_at: usize,
    pub b_step: isize,
    pub count: usize,
}

impl Terms {
    /// For each term, its index in the first input and in the second.
    pub fn indices(self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let b_index = move |k: usize| self.b_at.wrapping_add_signed((k as isize).wrapping_mul(self.b_step));
        (0..self.count).map(move |k| (self.a_at.wrapping_add(k), b_index(k)))
    }
}

impl Op {
    /// The operations by name, in the order of the variants.
    pub const NAMED: &[(&str, Self)] = &[
        ("sum", Self::Sum),
        ("mean", Self::Mean),
        ("power", Self::Power),
        ("dot", Self::Dot),
        ("add", Self::Add),
        ("sub", Self::Sub),
        ("mul", Self::Mul),
        ("scale", Self::Scale),
        ("matmul", Self::Matmul),
        ("conv", Self::Conv),
        ("correlate", Self::Correlate),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Whether each output comes from one element of each input.
    pub fn is_by_element(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::Scale)
    }

    pub fn input_count(self) -> usize {
        if matches!(self, Self::Sum | Self::Mean | Self::Power) { 1 } else { 2 }
    }
}

impl Exact {
    /// The operation with all its options at their defaults.
    pub fn new(op: Op, inputs: [usize; 2]) -> Self {
        Self {
            op,
            inputs,
            shape: [0; 3],
            transpose_b: false,
            is_valid_only: false,
            saturate: false,
            rounding: None,
            shift: Shift::Sum,
            accumulator: None,
            any_order: false,
            is_complex: false,
            conjugates: [false; 2],
        }
    }

    /// Whether the operation must treat real and imaginary parts differently. Otherwise they are just more elements.
    pub fn mixes_parts(&self) -> bool {
        self.is_complex && !matches!(self.op, Op::Add | Op::Sub | Op::Scale | Op::Power)
    }

    /// How many outputs inputs of these lengths give. Where parts are mixed, lengths count complex numbers.
    pub fn outputs(&self, [a_len, b_len]: [usize; 2]) -> usize {
        let [m, _, o] = self.shape;
        match self.op {
            Op::Sum | Op::Mean | Op::Power | Op::Dot => 1,
            Op::Add | Op::Sub | Op::Mul | Op::Scale => a_len,
            Op::Matmul => m.saturating_mul(o),
            Op::Conv | Op::Correlate if a_len == 0 || b_len == 0 => 0,
            Op::Conv | Op::Correlate if self.is_valid_only => a_len.abs_diff(b_len) + 1,
            Op::Conv | Op::Correlate => a_len + b_len - 1,
        }
    }

    /// The terms of the output with this index, for inputs of these lengths.
    pub fn terms(&self, lens: [usize; 2], output: usize) -> Terms {
        match self.op {
            Op::Sum | Op::Mean | Op::Power | Op::Dot => Terms { a_at: 0, b_at: 0, b_step: 1, count: lens[0] },
            Op::Add | Op::Sub | Op::Mul => Terms { a_at: output, b_at: output, b_step: 1, count: 1 },
            Op::Scale => Terms { a_at: output, b_at: 0, b_step: 1, count: 1 },
            Op::Matmul => self.matrix_terms(output),
            Op::Conv | Op::Correlate => self.convolution_terms(lens, output),
        }
    }

    fn matrix_terms(&self, output: usize) -> Terms {
        let [_, n, o] = self.shape;
        let row = output / o;
        let column = output % o;
        if self.transpose_b {
            Terms { a_at: row * n, b_at: column * n, b_step: 1, count: n }
        } else {
            Terms { a_at: row * n, b_at: column, b_step: o as isize, count: n }
        }
    }

    /// A correlation is a convolution with `b` reversed.
    fn convolution_terms(&self, [a_len, b_len]: [usize; 2], output: usize) -> Terms {
        let skipped = if self.is_valid_only { a_len.min(b_len) - 1 } else { 0 };
        let full_index = output + skipped;
        let a_at = (full_index + 1).saturating_sub(b_len);
        let count = (full_index + 1).min(a_len) - a_at;
        let b_at = full_index - a_at;
        if self.op == Op::Conv {
            Terms { a_at, b_at, b_step: -1, count }
        } else {
            Terms { a_at, b_at: b_len - 1 - b_at, b_step: 1, count }
        }
    }

    /// The rows and columns of an argument that is an input of a matrix product.
    pub fn input_matrix(&self, arg: usize) -> Option<[usize; 2]> {
        let [m, n, o] = self.shape;
        let [a, b] = self.inputs;
        match self.op {
            _ if self.is_complex => None,
            Op::Matmul if arg == a => Some([m, n]),
            Op::Matmul if arg == b && self.transpose_b => Some([o, n]),
            Op::Matmul if arg == b => Some([n, o]),
            _ => None,
        }
    }

    /// The rows and columns of a matrix product's result.
    pub fn output_matrix(&self) -> Option<[usize; 2]> {
        let [m, _, o] = self.shape;
        (self.op == Op::Matmul && !self.is_complex).then_some([m, o])
    }
}
