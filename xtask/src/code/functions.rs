//! Finds a program's functions among its symbols. Assembly often gives a function neither a type nor a size.

use std::cmp::Reverse;
use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    /// The compiler names its copies of a function `name.part.0` and the like.
    pub symbol: String,
    pub code: Range<u32>,
    pub is_global: bool,
}

impl Function {
    /// The name that the source gives the function.
    pub fn name(&self) -> &str {
        Self::name_of(&self.symbol)
    }

    /// Whether the function is one that crosscheck has generated to call a kernel.
    pub fn is_stub(&self) -> bool {
        self.symbol.starts_with("xc_stub_")
    }

    pub fn name_of(symbol: &str) -> &str {
        symbol.split('.').next().unwrap_or(symbol)
    }

    /// As [`Self::name_of`], but a name of C++ is written as the source has it.
    pub fn readable_name(symbol: &str) -> String {
        let name = Self::name_of(symbol);
        // A demangler also takes the code of a type, and would turn a function `f` into `float`.
        if !name.starts_with("_Z") {
            return name.to_owned();
        }
        addr2line::demangle(name, addr2line::gimli::DW_LANG_C_plus_plus).unwrap_or_else(|| name.to_owned())
    }
}

/// A symbol that lies in a section of code.
pub struct Label {
    pub name: String,
    pub address: u32,
    /// The size is 0 where the source gives none.
    pub bytes: u32,
    pub is_typed: bool,
    pub is_global: bool,
    pub section_end: u32,
}

/// Gives the functions by their addresses. A function without a size reaches up to the next one.
pub fn functions_of(mut labels: Vec<Label>) -> Vec<Function> {
    // Local labels start with a dot, and the assembler's mapping symbols with `$`.
    labels.retain(|label| !label.name.is_empty() && !label.name.starts_with(['.', '$']));
    // Of several names for one address, the first counts. The harness has labels that only mark a border.
    labels.sort_by_key(|label| {
        (label.address, Reverse((label.bytes > 0, label.is_typed, !label.name.starts_with("xc_"), label.is_global)))
    });
    labels.dedup_by_key(|label| label.address);

    let mut functions: Vec<Function> = Vec::new();
    for label in labels {
        if let Some(open) = functions.last_mut().filter(|open| open.code.contains(&label.address)) {
            if !label.is_typed && !label.is_global {
                continue;
            }
            open.code.end = label.address;
        }
        let end = if label.bytes > 0 { label.address.saturating_add(label.bytes) } else { label.section_end };
        functions.push(Function { symbol: label.name, code: label.address..end, is_global: label.is_global });
    }
    functions
}

#[cfg(test)]
mod tests {
    use super::{Function, Label, functions_of};

    #[test]
    fn only_a_name_of_cpp_is_demangled() {
        assert_eq!(["f", "_Z1fi", "i.part.0"].map(Function::readable_name), ["f", "f(int)", "i"]);
    }

    #[test]
    fn a_label_starts_a_function_unless_it_is_local_and_within_one() {
        let label = |name: &str, address, bytes, is_global| Label {
            name: name.to_owned(),
            address,
            bytes,
            is_typed: bytes > 0,
            is_global,
            section_end: 100,
        };
        let functions = functions_of(vec![
            label("xc_harness_end", 0, 0, true),
            label("bare", 0, 0, true),
            label("loop", 4, 0, false),
            label("$x", 10, 0, false),
            label("sized.part.0", 10, 10, false),
            label("helper", 30, 0, false),
        ]);
        let found: Vec<_> = functions.iter().map(|function| (function.name(), function.code.clone())).collect();
        assert_eq!(found, [("bare", 0..10), ("sized", 10..20), ("helper", 30..100)]);
    }
}
