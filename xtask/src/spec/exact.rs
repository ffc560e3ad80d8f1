//! An operation that crosscheck computes itself, and whether it fits a case's arguments.

use super::{ArgKind, ArrayRole, CaseSpec, Element, ReturnKind};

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
    /// Half up.
    Nearest,
}

/// When a fixed-point version shifts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Sum,
    Each,
    Any,
}

#[derive(Debug, Clone)]
pub struct Exact {
    pub op: Op,
    /// Indices of arguments. An operation on one array has it twice.
    pub inputs: [usize; 2],
    /// A matrix product's m, n and o.
    pub shape: [usize; 3],
    pub transpose_b: bool,
    /// Whether a convolution has only the outputs where one input covers the other.
    pub is_valid_only: bool,
    pub saturate: bool,
    /// Without one, shifts round down and a mean towards zero, as in C.
    pub rounding: Option<Rounding>,
    pub shift: Shift,
    pub accumulator: Option<Element>,
    pub any_order: bool,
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
    /// How many outputs inputs of these lengths give.
    pub fn outputs(&self, [a, b]: [usize; 2]) -> usize {
        match self.op {
            Op::Sum | Op::Mean | Op::Power | Op::Dot => 1,
            Op::Add | Op::Sub | Op::Mul | Op::Scale => a,
            Op::Matmul => self.shape[0].saturating_mul(self.shape[2]),
            Op::Conv | Op::Correlate if a == 0 || b == 0 => 0,
            Op::Conv | Op::Correlate if self.is_valid_only => a.abs_diff(b) + 1,
            Op::Conv | Op::Correlate => a + b - 1,
        }
    }

    pub fn terms(&self, [a, b]: [usize; 2], output: usize) -> Terms {
        let [_, n, o] = self.shape;
        let (a_at, b_at, b_step, count) = match self.op {
            Op::Sum | Op::Mean | Op::Power | Op::Dot => (0, 0, 1, a),
            Op::Add | Op::Sub | Op::Mul => (output, output, 1, 1),
            Op::Scale => (output, 0, 1, 1),
            Op::Matmul if self.transpose_b => (output / o * n, output % o * n, 1, n),
            Op::Matmul => (output / o * n, output % o, o as isize, n),
            Op::Conv | Op::Correlate => {
                let at = output + if self.is_valid_only { a.min(b) - 1 } else { 0 };
                let first = (at + 1).saturating_sub(b);
                let count = (at + 1).min(a) - first;
                if self.op == Op::Conv {
                    (first, at - first, -1, count)
                } else {
                    (first, b - 1 - (at - first), 1, count)
                }
            }
        };
        Terms { a_at, b_at, b_step, count }
    }

    /// The rows and columns of an argument that is an input of a matrix product.
    pub fn input_matrix(&self, arg: usize) -> Option<[usize; 2]> {
        let [m, n, o] = self.shape;
        let position = self.inputs.iter().position(|input| *input == arg)?;
        let sides = [[m, n], if self.transpose_b { [o, n] } else { [n, o] }];
        (self.op == Op::Matmul).then_some(sides[position])
    }

    /// The rows and columns of a matrix product's result.
    pub fn output_matrix(&self) -> Option<[usize; 2]> {
        (self.op == Op::Matmul).then_some([self.shape[0], self.shape[2]])
    }

    /// Each input's element type and length.
    pub fn operands(&self, spec: &CaseSpec) -> [(Element, usize); 2] {
        self.inputs.map(|arg| match &spec.args[arg].kind {
            ArgKind::Array(array) => (array.ty.element, array.len),
            ArgKind::Scalar(scalar) => (scalar.ty.element, 1),
            ArgKind::Custom { .. } => (Element::U8, 0),
        })
    }

    /// Says why it does not fit the case.
    pub fn check(&self, spec: &CaseSpec) -> Result<(), String> {
        let (op, names) = (self.op.name(), self.inputs.map(|arg| &spec.args[arg].name));
        let mut results: Vec<_> = (spec.arrays().filter(|(_, _, array)| array.check.is_some()))
            .map(|(index, arg, array)| {
                (Some(array.alias.unwrap_or(index)), format!("`{}`", arg.name), array.ty.element, array.len)
            })
            .collect();
        if let Some(returns) = &spec.returns {
            let ReturnKind::Value { ty, .. } = returns.kind else { return Err(format!("`{op}` gives no pointer")) };
            results.push((None, "the return value".to_owned(), ty.element, 1));
        }
        let [(buffer, result, element, len)] = &results[..] else {
            return Err(format!("`{op}` gives one result, and this testset checks {}", results.len()));
        };
        for (position, (&arg, name)) in self.inputs.iter().zip(names).enumerate() {
            match &spec.args[arg].kind {
                ArgKind::Scalar(_) if self.op == Op::Scale && position == 1 => {}
                ArgKind::Array(array) if matches!(array.role, ArrayRole::Input | ArrayRole::Inplace) => {
                    if spec.calls > 1 && !array.per_call && *buffer == Some(array.alias.unwrap_or(arg)) {
                        return Err(format!("each call overwrites `{name}`, so it needs `per_call = true`"));
                    }
                }
                _ => return Err(format!("`{name}` is not an input array")),
            }
        }
        let operands = self.operands(spec);
        let suits = |(own, _): &(Element, usize)| own == element || !(own.is_float() || element.is_float());
        if let Some(at) = operands.iter().position(|operand| !suits(operand)) {
            return Err(format!("`{}` and {result} must both be integers, or floats of one type", names[at]));
        }
        let (lens, [m, n, o]) = (operands.map(|(_, len)| len), self.shape);
        let needed = match self.op {
            Op::Matmul => [m.saturating_mul(n), n.saturating_mul(o)],
            Op::Scale => [lens[0], 1],
            Op::Conv | Op::Correlate => lens,
            Op::Mean if lens[0] == 0 && !element.is_float() => return Err("no integers have no mean".to_owned()),
            _ => [lens[0]; 2],
        };
        let wrong = [0, 1].into_iter().find(|&at| lens[at] != needed[at]);
        match (wrong, self.outputs(lens)) {
            (Some(at), _) => {
                Err(format!("`{op}` needs {} elements in `{}`, which has {}", needed[at], names[at], lens[at]))
            }
            (None, outputs) if outputs != *len => {
                Err(format!("`{op}` gives {outputs} elements, and {result} has {len}"))
            }
            _ => Ok(()),
        }
    }
}
