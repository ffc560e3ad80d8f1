//! Puts a golden vector into a case: its inputs into the arguments of the same names, and its outputs into the
//! reference. The vector must have the types and the lengths that the testset has.

use std::sync::Arc;

use super::Result;
use super::format::dtype;
use super::model::{Vector, VectorOutput};
use crate::spec::{ArgKind, ArrayRole, CaseSpec, Data, Element, Reference, Stored};

/// The type and the number of the elements that the testset has for one argument or result.
#[derive(Clone, Copy)]
struct Needed {
    element: Element,
    count: usize,
}

impl Needed {
    /// Checks what the vector has under `name`.
    fn check(self, name: &str, element: Element, bytes: &[u8]) -> Result<()> {
        if element != self.element {
            let needed = dtype(self.element);
            return Err(format!("`{name}` has the dtype {}, and the testset has {needed}", dtype(element)));
        }
        let count = bytes.len() / element.bytes();
        if count != self.count {
            return Err(format!("`{name}` has {count} elements, and the testset has {}", self.count));
        }
        Ok(())
    }
}

impl Vector {
    pub fn fill(&self, spec: &mut CaseSpec) -> Result<()> {
        self.fill_untitled(spec).map_err(|message| format!("{}: {message}", self.title))
    }

    fn fill_untitled(&self, spec: &mut CaseSpec) -> Result<()> {
        let calls = spec.calls;
        let mut results = Vec::new();
        for arg in &mut spec.args {
            // The stored outputs hold only for the stored inputs, just as they are.
            arg.constraints = None;
            match &mut arg.kind {
                ArgKind::Scalar(scalar) => {
                    let needed = Needed { element: scalar.ty.element, count: 1 };
                    self.fill_input(&arg.name, needed, true, &mut scalar.data)?;
                }
                ArgKind::Array(array) => {
                    let element = array.ty.element;
                    let loaded = Needed { element, count: array.len * array.times_loaded(calls) };
                    if array.check.is_some() {
                        let checked = Needed { element, count: array.len * calls as usize };
                        let output = self.add_result(&arg.name, checked, &mut results)?;
                        if array.role == ArrayRole::Output
                            && let Some(initial) = &output.initial
                        {
                            loaded.check(&format!("{}.initial", arg.name), element, initial)?;
                            array.data = Data::Bytes(initial.clone());
                        }
                    }
                    self.fill_input(&arg.name, loaded, array.is_read(), &mut array.data)?;
                }
                ArgKind::Struct(_) | ArgKind::Custom { .. } => {}
            }
        }
        if let Some(returns) = spec.unstated_return() {
            let needed = Needed { element: returns.kind.compared_type().element, count: calls as usize };
            self.add_result("return", needed, &mut results)?;
        }
        let is_argument = |name: &str| spec.args.iter().any(|arg| *arg.name == *name);
        if let Some(unused) = self.inputs.iter().find(|input| !is_argument(&input.name)) {
            return Err(format!("the testset has no argument for the input `{}`", unused.name));
        }
        spec.reference = Reference::Stored(results);
        Ok(())
    }

    /// Replaces `data` by the vector's input. Stored outputs would not fit random values, so those need an input.
    fn fill_input(&self, name: &str, needed: Needed, is_read: bool, data: &mut Data) -> Result<()> {
        let Some(input) = self.inputs.iter().find(|input| input.name == name) else {
            if is_read && matches!(data, Data::Random { .. }) {
                return Err(format!("there is no input `{name}`, and the testset gives it no `value`"));
            }
            return Ok(());
        };
        needed.check(name, input.element, &input.bytes)?;
        if needed.count == 1 {
            *data = Data::Repeat(input.element.load(&input.bytes, 0));
        } else {
            *data = Data::Bytes(input.bytes.clone());
        }
        Ok(())
    }

    /// Finds the output for the result `name`, and appends it to `results`. An output without a name is the first.
    fn add_result(&self, name: &str, needed: Needed, results: &mut Vec<Arc<Stored>>) -> Result<&VectorOutput> {
        let is_its = |output: &&VectorOutput| match &output.name {
            Some(own_name) => own_name == name,
            None => results.is_empty(),
        };
        let output = self.outputs.iter().find(is_its).ok_or_else(|| format!("there is no output for `{name}`"))?;
        let field = output.name.as_deref().unwrap_or("reference");
        needed.check(field, output.element, &output.stored.nominal)?;
        results.push(output.stored.clone());
        Ok(output)
    }
}
