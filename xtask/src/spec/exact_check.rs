//! Checks that an exact operation fits the arguments of a case, so that computing it cannot fail.

use super::{ArgKind, CaseSpec, Element, Exact, FloatFormat, Op, ReturnKind};

/// A result that the case checks.
struct Output {
    /// The result as messages name it.
    title: String,
    element: Element,
    len: usize,
}

impl Exact {
    /// Gives the reason if the operation does not fit the case.
    pub fn check(&self, spec: &CaseSpec) -> Result<(), String> {
        let output = self.only_output(spec)?;
        self.check_roles(spec)?;
        self.check_types(spec, &output)?;
        self.check_lengths(spec, &output)
    }

    fn only_output(&self, spec: &CaseSpec) -> Result<Output, String> {
        let op = self.op.name();
        let mut outputs = Vec::new();
        for (_, arg, array) in spec.arrays() {
            if array.check.is_some() {
                outputs.push(Output {
                    title: format!("`{}`", arg.name),
                    element: array.ty.element,
                    len: array.packed_len(),
                });
            }
        }
        if let Some(returns) = spec.unstated_return() {
            let ReturnKind::Value { ty, .. } = returns.kind else {
                return Err(format!("`{op}` gives no pointer"));
            };
            let title = "the return value".to_owned();
            outputs.push(Output { title, element: ty.element, len: 1 });
        }
        if let [real, imaginary] = &outputs[..]
            && self.mixes_parts()
            && (real.element, real.len) == (imaginary.element, imaginary.len)
        {
            let title = format!("{} with {}", real.title, imaginary.title);
            return Ok(Output { title, element: real.element, len: 2 * real.len });
        }
        if outputs.len() != 1 {
            return Err(format!("`{op}` gives one result, and this testset checks {}", outputs.len()));
        }
        Ok(outputs.remove(0))
    }

    fn check_roles(&self, spec: &CaseSpec) -> Result<(), String> {
        for (position, &arg) in self.inputs.iter().enumerate() {
            let is_factor = self.op == Op::Scale && position == 1 && spec.args[arg].scalar().is_some();
            if !is_factor {
                spec.check_is_known_input(arg)?;
            }
        }
        Ok(())
    }

    fn check_types(&self, spec: &CaseSpec, output: &Output) -> Result<(), String> {
        for arg in self.inputs {
            let (element, _) = element_and_len(spec, arg);
            if self.mixes_parts() && !element.is_float() && element.bits() > 32 {
                return Err("complex integers may have at most 32 bits in each part".to_owned());
            }
            let name = &spec.args[arg].name;
            let fits = match (element.float_format(), output.element.float_format()) {
                (Some(input), Some(output)) => output.holds(input),
                (input, output) => input == output,
            };
            if !fits {
                let output = &output.title;
                return Err(format!(
                    "`{name}` and {output} must both be integers, or floats of one type or of a wider result"
                ));
            }
            self.check_accumulator(element)?;
        }
        Ok(())
    }

    fn check_accumulator(&self, input: Element) -> Result<(), String> {
        let Some(accumulator) = self.accumulator else { return Ok(()) };
        match (input.float_format(), accumulator.float_format()) {
            (None, Some(_)) => Err("the accumulator of integers is an integer type".to_owned()),
            (Some(input), Some(sum)) if !sum.holds(input) => Err("the accumulator cannot hold every input".to_owned()),
            // A testset's integer accumulator means nothing to its versions for floats.
            _ => Ok(()),
        }
    }

    /// The format in which floats are summed, for a result of the format `output`.
    pub fn float_accumulator(&self, output: FloatFormat) -> FloatFormat {
        self.accumulator.and_then(Element::float_format).unwrap_or(output)
    }

    /// The number of terms in the case's longest sum, if rounding each of them may add up to more than all the terms.
    pub fn terms_beyond_proof(&self, spec: &CaseSpec) -> Option<usize> {
        let format = self.float_accumulator(self.only_output(spec).ok()?.element.float_format()?);
        let [a_len, b_len] = self.inputs.map(|arg| element_and_len(spec, arg).1);
        let terms = if self.op == Op::Matmul { self.shape[1] } else { a_len.min(b_len) };
        (!self.op.is_by_element() && terms >= 1 << (format.precision() - 1)).then_some(terms)
    }

    fn check_lengths(&self, spec: &CaseSpec, output: &Output) -> Result<(), String> {
        let op = self.op.name();
        let lens = self.inputs.map(|arg| element_and_len(spec, arg).1);
        if self.op == Op::Mean && lens[0] == 0 && !output.element.is_float() {
            return Err("no integers have no mean".to_owned());
        }
        let parts = if self.mixes_parts() { 2 } else { 1 };
        let numbers = lens.map(|len| len / parts);
        let needed = self.needed_lengths(numbers).map(|count| count.saturating_mul(parts));
        for position in [0, 1] {
            if lens[position] != needed[position] {
                let name = &spec.args[self.inputs[position]].name;
                let has = lens[position];
                return Err(format!("`{op}` needs {} elements in `{name}`, which has {has}", needed[position]));
            }
        }
        let count = self.outputs(numbers).saturating_mul(parts);
        if count != output.len {
            return Err(format!("`{op}` gives {count} elements, and {} has {}", output.title, output.len));
        }
        Ok(())
    }

    /// The lengths that the inputs must have, given the lengths that they do have.
    fn needed_lengths(&self, [a_len, b_len]: [usize; 2]) -> [usize; 2] {
        let [m, n, o] = self.shape;
        match self.op {
            Op::Matmul => [m.saturating_mul(n), n.saturating_mul(o)],
            Op::Scale => [a_len, 1],
            Op::Conv | Op::Correlate => [a_len, b_len],
            Op::Sum | Op::Mean | Op::Power | Op::Dot | Op::Add | Op::Sub | Op::Mul => [a_len, a_len],
        }
    }

    /// The element type of each input.
    pub fn input_elements(&self, spec: &CaseSpec) -> [Element; 2] {
        self.inputs.map(|arg| element_and_len(spec, arg).0)
    }
}

fn element_and_len(spec: &CaseSpec, arg: usize) -> (Element, usize) {
    match &spec.args[arg].kind {
        ArgKind::Array(array) => (array.ty.element, array.packed_len()),
        ArgKind::Scalar(scalar) => (scalar.ty.element, 1),
        ArgKind::Struct(_) | ArgKind::Custom { .. } => (Element::U8, 0),
    }
}
