//! All that is known of how to call one function: first from its prototype, and then from measuring it.

use std::sync::Arc;

use super::formula::{Formula, Values};
use super::hints::Hint;
use crate::base::text;
use crate::input::headers::{Prototype, Type};
use crate::spec::{ArrayRole, CType, Element, Exact, Number, Property, ScalarRole};

#[derive(Clone)]
pub struct Model {
    pub prototype: Arc<Prototype>,
    /// The arguments as the function takes them.
    pub args: Vec<Item>,
    /// The numbers and the arrays among the arguments and their fields.
    pub leaves: Vec<Leaf>,
    /// A variable that no leaf has as its source is left out of the draft.
    pub variables: Vec<Variable>,
    pub conditions: Vec<Condition>,
    /// The cases, if they are not all combinations of the variables' values.
    pub listed_cases: Vec<Values>,
    /// The constant by which the function's status says that all is well.
    pub success: Option<Constant>,
    pub calls: u32,
    pub exact: Option<Proposal>,
    /// Why the host cannot give the expected results.
    pub host_obstacle: Option<String>,
    /// What a person should look at.
    pub review: Vec<String>,
}

/// An argument, a field, or a parameter of an initialiser.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    /// The item as the header declares it.
    pub declaration: String,
    pub part: Part,
}

#[derive(Clone)]
pub enum Part {
    /// The leaf with this index.
    Leaf(usize),
    Struct(Box<StructPart>),
    /// Something that a draft cannot make, and passes as zero.
    Zero(Type),
}

#[derive(Clone)]
pub struct StructPart {
    pub path: String,
    pub fields: Vec<Item>,
    pub init: Option<Init>,
    /// The role, where it is not the usual one.
    pub role: Option<ArrayRole>,
    pub coarsest_float: Option<Element>,
}

#[derive(Clone)]
pub struct Init {
    pub function: String,
    pub params: Vec<Item>,
    pub status: Option<Constant>,
}

/// A value, and how a testset spells it.
#[derive(Clone)]
pub struct Constant {
    pub spelling: String,
    pub value: i64,
}

#[derive(Clone)]
pub struct Leaf {
    /// The name that the leaf has in a case, such as `m.rows`.
    pub path: String,
    pub ty: CType,
    pub hint: Hint,
    pub role: ScalarRole,
    pub source: Source,
    pub buffer: Option<Buffer>,
}

/// Where a leaf's values come from.
#[derive(Clone, PartialEq)]
pub enum Source {
    Variable(usize),
    /// A number that has made no difference to the function.
    Unused(i64),
    Random(Range),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Range {
    /// Without ends, the range is the usual one of the type.
    pub ends: Option<[Number; 2]>,
    pub must_be: Option<Property>,
}

#[derive(Clone)]
pub struct Buffer {
    pub role: ArrayRole,
    pub len: Length,
    pub is_const: bool,
    /// Whether the header leaves the type of the elements open.
    pub needs_type: bool,
    /// Whether any probe has read or written the array.
    pub is_touched: bool,
}

#[derive(Clone, PartialEq)]
pub enum Length {
    Formula(Formula),
    /// One formula for each value of the variable `choice`.
    ByChoice {
        choice: usize,
        formulas: Vec<Formula>,
    },
    /// Rows with gaps between them. The numbers are those of variables, and a row without a width has one element.
    Rows {
        count: usize,
        width: Option<usize>,
        stride: usize,
    },
    /// One length for each of the listed cases.
    Listed(Vec<i64>),
    /// The array lies within a struct, whose type has the length.
    Declared,
    /// The array holds the text of its variable, and a terminator.
    Text,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub kind: VariableKind,
    /// The values that the function accepts, and in the end those of the sweep.
    pub values: Vec<i64>,
    /// The value that the variable has while others are varied.
    pub usual: i64,
    /// The text that stands for each of some values: an enum's constant, or a string.
    pub labels: Vec<(i64, String)>,
    /// Whether the function accepts only some values, so that a search must keep to the listed ones.
    pub is_restricted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    /// An integer that may decide how far the function reaches.
    Size,
    /// A variable with few values that are all known, such as an enum or a flag.
    Choice,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    AtMost(Formula, Formula),
    /// The first variable is a multiple of the second.
    Multiple(usize, usize),
}

/// An exact reference, whose `inputs` are the indices of leaves.
#[derive(Clone)]
pub struct Proposal {
    pub exact: Exact,
    /// The variables that are a matrix product's sides. A side without one is 1.
    pub shape: [Option<usize>; 3],
    /// The bits by which a fixed-point function shifts, where no argument says so.
    pub fixed_shift: Option<u32>,
}

impl Condition {
    pub fn holds(&self, values: &[i64]) -> bool {
        match self {
            Self::AtMost(low, high) => low.value(values) <= high.value(values),
            Self::Multiple(whole, part) => values[*whole].checked_rem(values[*part]) == Some(0),
        }
    }

    pub fn show(&self, names: &[&str]) -> String {
        match self {
            Self::AtMost(low, high) => format!("{} <= {}", low.show(names), high.show(names)),
            Self::Multiple(whole, part) => format!("{} % {} == 0", names[*whole], names[*part]),
        }
    }
}

impl Variable {
    /// Adds to the values, which stay sorted.
    pub fn accept(&mut self, value: i64) {
        if let Err(position) = self.values.binary_search(&value) {
            self.values.insert(position, value);
        }
    }

    pub fn label(&self, value: i64) -> Option<&str> {
        self.labels.iter().find(|(own, _)| *own == value).map(|(_, label)| label.as_str())
    }
}

impl Leaf {
    /// The path of the struct that the leaf belongs to. An argument has an empty one.
    pub fn parent(&self) -> &str {
        self.path.rsplit_once('.').map_or("", |(parent, _)| parent)
    }

    pub fn own_name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or(&self.path)
    }

    pub fn variable(&self) -> Option<usize> {
        if let Source::Variable(variable) = self.source { Some(variable) } else { None }
    }

    pub fn range(&self) -> Option<Range> {
        if let Source::Random(range) = self.source { Some(range) } else { None }
    }

    pub fn is_random_input(&self) -> bool {
        self.range().is_some() && self.buffer.as_ref().is_none_or(|buffer| buffer.role.is_read())
    }

    /// The leaf's buffer, if its length is to be measured.
    pub fn open_buffer(&self) -> Option<&Buffer> {
        self.buffer.as_ref().filter(|buffer| !matches!(buffer.len, Length::Declared | Length::Text))
    }
}

impl Model {
    pub fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| variable.name.as_str()).collect()
    }

    /// The variables that some leaf has as its source.
    pub fn live_variables(&self) -> Vec<usize> {
        (0..self.variables.len())
            .filter(|&index| self.leaves.iter().any(|leaf| leaf.variable() == Some(index)))
            .collect()
    }

    pub fn variables_of_kind(&self, kind: VariableKind) -> Vec<usize> {
        self.live_variables().into_iter().filter(|&index| self.variables[index].kind == kind).collect()
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.variables_of_kind(VariableKind::Size)
    }

    /// The indices of the leaves whose lengths are to be measured.
    pub fn open_arrays(&self) -> Vec<usize> {
        (0..self.leaves.len()).filter(|&index| self.leaves[index].open_buffer().is_some()).collect()
    }

    pub fn usual_values(&self) -> Values {
        self.variables.iter().map(|variable| variable.usual).collect()
    }

    pub fn set_usual_values(&mut self, values: &[i64]) {
        for (variable, &value) in self.variables.iter_mut().zip(values) {
            variable.usual = value;
        }
    }

    /// The usual values, but with `value` in some variables.
    pub fn values_with(&self, variables: &[usize], value: i64) -> Values {
        let mut values = self.usual_values();
        for &variable in variables {
            values[variable] = value;
        }
        values
    }

    /// Gives every leaf of a variable another source.
    pub fn replace_variable(&mut self, variable: usize, source: &Source) {
        for leaf in self.leaves.iter_mut().filter(|leaf| leaf.variable() == Some(variable)) {
            leaf.source = source.clone();
        }
    }

    pub fn admits(&self, values: &[i64]) -> bool {
        self.conditions.iter().all(|condition| condition.holds(values))
    }

    /// The variable that is most likely the side of a leaf that is a square matrix.
    pub fn side_of(&self, matrix: &Leaf) -> Option<usize> {
        let sizes = self.sizes();
        let beside = self.leaves.iter().filter(|leaf| leaf.parent() == matrix.parent());
        beside.filter_map(Leaf::variable).find(|variable| sizes.contains(variable)).or(sizes.first().copied())
    }

    /// The length of an array at some values, unless it is listed or the header has it.
    pub fn length(&self, len: &Length, values: &[i64]) -> Option<i64> {
        match len {
            Length::Formula(formula) => Some(formula.value(values)),
            Length::ByChoice { choice, formulas } => {
                let position = self.variables[*choice].values.iter().position(|value| *value == values[*choice])?;
                Some(formulas[position].value(values))
            }
            Length::Rows { count, width, stride } => {
                Some((values[*count] - 1) * values[*stride] + width.map_or(1, |width| values[width]))
            }
            Length::Listed(_) | Length::Declared | Length::Text => None,
        }
    }

    /// The values of the sizes, as a message shows them.
    pub fn show_sizes(&self, values: &[i64]) -> String {
        text::join(
            self.sizes().into_iter().map(|size| format!("{} = {}", self.variables[size].name, values[size])),
            ", ",
        )
    }

    /// Calls `visit` with each struct among the arguments and their fields.
    pub fn for_each_struct(&mut self, visit: &mut dyn FnMut(&mut StructPart)) {
        visit_structs(&mut self.args, visit);
    }
}

fn visit_structs(items: &mut [Item], visit: &mut dyn FnMut(&mut StructPart)) {
    for item in items {
        if let Part::Struct(whole) = &mut item.part {
            visit(whole);
            visit_structs(&mut whole.fields, visit);
            if let Some(init) = &mut whole.init {
                visit_structs(&mut init.params, visit);
            }
        }
    }
}
