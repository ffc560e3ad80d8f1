//! Makes a first model of a function from its prototype. It is the draft of a function that cannot be measured.

use std::sync::Arc;

use super::family::Family;
use super::formula::{Formula, Term};
use super::hints::{Hint, has_word};
use super::initialiser::{find_initialiser, is_initialiser};
use super::model::{
    Buffer, Constant, Init, Item, Leaf, Length, Model, Part, Range, Source, StructPart, Variable, VariableKind,
};
use super::ranges;
use super::variables::SOME_SIZES;
use crate::input::headers::{Base, Declarations, Field, Layout, Parameter, Prototype, Type};
use crate::input::testset::is_reserved_name;
use crate::spec::{ArrayRole, CType, Element, ScalarRole};

/// The value that a size has while nothing is known of it.
pub const USUAL_SIZE: i64 = 4;
/// The length of the arrays of a function that has no size among its parameters.
const FIXED_LENGTH: i64 = 64;
/// The length of the arrays of a function with so many sizes that their product would be far too much.
const LENGTH_FOR_MANY_SIZES: i64 = 4096;
const TEXTS: [&str; 3] = ["0", "-12.5", "some text"];
const FIX_POINTS: [i64; 2] = [1, 7];
const CORES: [i64; 3] = [1, 3, 8];
/// An enum with more constants than this is swept over its first ones.
const MOST_CHOICES: usize = 8;
const WORDS_OF_SUCCESS: &[&str] = &["success", "ok", "okay", "noerr", "noerror"];
const WORDS_OF_STATUSES: &[&str] = &["error", "err", "fail", "failure", "failed"];
const WORDS_FOR_COMPLEX: &[&str] = &["cpx", "cplx", "cmplx", "complex", "re", "real", "im", "imag"];

/// How a draft fills the structs.
#[derive(Clone, Copy, PartialEq)]
pub enum Filling {
    ByInitialiser,
    ByFields,
}

struct Guesser<'a> {
    model: Model,
    all: &'a Declarations,
    family: &'a Family,
    filling: Filling,
    /// The arrays that the header declares as `void *`.
    untyped: Vec<String>,
}

pub fn guess(prototype: &Arc<Prototype>, family: &Family, all: &Declarations, filling: Filling) -> Model {
    let model = Model {
        prototype: prototype.clone(),
        args: Vec::new(),
        leaves: Vec::new(),
        variables: Vec::new(),
        conditions: Vec::new(),
        listed_cases: Vec::new(),
        success: success_of(&prototype.returns, all),
        calls: 1,
        exact: None,
        host_obstacle: None,
        review: Vec::new(),
    };
    let mut guesser = Guesser { model, all, family, filling, untyped: Vec::new() };
    for parameter in &prototype.parameters {
        let name =
            if parameter.name.starts_with("xc_") { format!("arg_{}", parameter.name) } else { parameter.name.clone() };
        let item = guesser.item("", &name, &parameter.ty);
        guesser.model.args.push(item);
    }
    if !guesser.untyped.is_empty() {
        let arrays = guesser.untyped.join(", ");
        guesser.model.review.push(format!("the `type` of {arrays}, which the header leaves open"));
    }
    guesser.name_variables();
    guesser.guess_lengths();
    ranges::guess(&mut guesser.model);
    guesser.model
}

/// The constant of an enum that says that all is well, if the enum is a status.
fn success_of(ty: &Type, all: &Declarations) -> Option<Constant> {
    let constant = |name: &String| Some(Constant { spelling: name.clone(), value: *all.constants.get(name)? });
    let by_name = ty.enumerators.iter().find(|name| has_word(name, WORDS_OF_SUCCESS)).and_then(constant);
    let has_errors = ty.enumerators.iter().any(|name| has_word(name, WORDS_OF_STATUSES));
    let zero = || ty.enumerators.iter().filter_map(constant).find(|one| one.value == 0 && has_errors);
    by_name.or_else(zero).filter(|_| ty.pointers == 0)
}

/// The type of the least precise float that a value of `ty` holds.
pub fn coarsest_float(ty: &Type) -> Option<Element> {
    let own = ty.number().map(|number| number.element).filter(|element| element.is_float());
    let fields = ty.fields.iter().filter(|field| field.ty.pointers == 0).filter_map(|field| coarsest_float(&field.ty));
    own.into_iter().chain(fields).min_by_key(|element| element.float_format().map(|format| format.precision()))
}

fn has_pointers(ty: &Type) -> bool {
    ty.fields.iter().any(|field| field.ty.pointers > 0 || has_pointers(&field.ty))
}

impl Guesser<'_> {
    fn item(&mut self, parent: &str, name: &str, ty: &Type) -> Item {
        let path = if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") };
        let part = match (ty.pointers, &ty.base, ty.number()) {
            (0, _, Some(number)) => self.number(path, number, ty),
            (1, _, Some(number)) if self.is_text(parent, number, ty) => self.text(path, number),
            (1, _, Some(number)) if number.is_portable() => self.array(path, number, ty, false),
            (1, _, Some(number)) => {
                self.model.host_obstacle = Some(format!("`{}` may be wider on the host", number.name));
                self.array(path, number.portable(), ty, true)
            }
            (1, Base::Void, _) => self.array(path, CType::UINT8, ty, true),
            (1, Base::Named(_), _) if self.is_array_of_structs(ty) => {
                let number = ty.fields[0].number().unwrap_or(CType::UINT8);
                self.array(path, number, ty, ty.element().is_none())
            }
            (0 | 1, Base::Named(_), _) => self.whole_struct(path, ty),
            _ => Part::Zero(ty.clone()),
        };
        Item { name: name.to_owned(), declaration: ty.declare(name), part }
    }

    /// Constant characters are a string, unless an integer beside them could be their length.
    fn is_text(&self, parent: &str, number: CType, ty: &Type) -> bool {
        let has_integers = self.model.prototype.parameters.iter().any(|other| other.ty.pointers == 0);
        parent.is_empty() && number.name == "char" && ty.is_const && !has_integers
    }

    /// Whether a pointer to a struct of like numbers seems to lead to many such structs, as of complex numbers.
    fn is_array_of_structs(&self, ty: &Type) -> bool {
        let Some(number) = ty.fields.first().and_then(Field::number).filter(|number| number.is_portable()) else {
            return false;
        };
        let are_alike =
            ty.fields.iter().all(|field| field.number() == Some(number) && !field.is_bit_field && !field.is_in_union);
        let mut names = ty.fields.iter().map(|field| field.name.as_str()).chain(ty.struct_name());
        let is_complex = ty.element().is_some() && names.any(|name| has_word(name, WORDS_FOR_COMPLEX));
        let is_counted = self
            .model
            .prototype
            .parameters
            .iter()
            .any(|other| other.ty.pointers == 0 && Hint::of_number(&other.name) == Hint::Size);
        let is_state = find_initialiser(ty, &self.model.prototype, &self.all.prototypes).is_some();
        are_alike && (is_complex || (number.element.is_float() && is_counted && !is_state))
    }

    fn add_leaf(&mut self, path: String, ty: CType, source: Source, buffer: Option<Buffer>) -> Part {
        let hint = if buffer.is_some() { Hint::of_array(&path) } else { Hint::of_number(&path) };
        self.model.leaves.push(Leaf { path, ty, hint, role: ScalarRole::Plain, source, buffer });
        Part::Leaf(self.model.leaves.len() - 1)
    }

    /// Parameters of the function and of an initialiser share a variable if they have one name.
    fn variable(&mut self, path: &str, kind: VariableKind, values: Vec<i64>, labels: Vec<(i64, String)>) -> Source {
        let own_name = path.rsplit('.').next().unwrap_or(path);
        let is_twin = |leaf: &&Leaf| leaf.own_name() == own_name && leaf.parent().is_empty() == path.contains('.');
        if let Some(twin) = self.model.leaves.iter().filter(is_twin).find_map(Leaf::variable) {
            return Source::Variable(twin);
        }
        let is_restricted = kind == VariableKind::Choice;
        self.model.variables.push(Variable {
            name: path.to_owned(),
            kind,
            usual: values[0],
            values,
            labels,
            is_restricted,
        });
        Source::Variable(self.model.variables.len() - 1)
    }

    fn number(&mut self, path: String, number: CType, ty: &Type) -> Part {
        let hint = Hint::of_number(&path);
        let role = if number.element.is_float() {
            ScalarRole::Plain
        } else {
            self.family.role_of(&path, &self.model.prototype)
        };
        let mut choice = |values: &[i64]| self.variable(&path, VariableKind::Choice, values.to_vec(), Vec::new());
        let source = match (role, hint) {
            (ScalarRole::FixPoint, _) => choice(&FIX_POINTS),
            (ScalarRole::Parallel, _) => choice(&CORES),
            _ if number.element.is_float() => Source::Random(Range::default()),
            _ if ty.is_enum() => self.enum_variable(&path, ty),
            _ if hint == Hint::Flag || number.name == "bool" => choice(&[0, 1]),
            (_, Hint::Shift | Hint::Multiplier | Hint::Low | Hint::High) => Source::Random(Range::default()),
            (_, Hint::Step | Hint::Cores) => self.variable(&path, VariableKind::Size, vec![1], Vec::new()),
            (_, Hint::Padding) => self.variable(&path, VariableKind::Size, vec![0], Vec::new()),
            _ => self.variable(&path, VariableKind::Size, vec![USUAL_SIZE], Vec::new()),
        };
        let part = self.add_leaf(path, number, source, None);
        if let Some(leaf) = self.model.leaves.last_mut() {
            leaf.role = role;
        }
        part
    }

    fn enum_variable(&mut self, path: &str, ty: &Type) -> Source {
        let mut labels: Vec<(i64, String)> = Vec::new();
        for name in ty.enumerators.iter() {
            let value = self.all.constants.get(name).copied().unwrap_or(0);
            if labels.len() < MOST_CHOICES && labels.iter().all(|(known, _)| *known != value) {
                labels.push((value, name.clone()));
            }
        }
        self.variable(path, VariableKind::Choice, labels.iter().map(|(value, _)| *value).collect(), labels)
    }

    fn text(&mut self, path: String, number: CType) -> Part {
        let labels: Vec<(i64, String)> = (0..).zip(TEXTS.map(str::to_owned)).collect();
        let source = self.variable(&path, VariableKind::Choice, (0..TEXTS.len() as i64).collect(), labels);
        let buffer =
            Buffer { role: ArrayRole::Input, len: Length::Text, is_const: true, needs_type: false, is_touched: true };
        self.add_leaf(path, number, source, Some(buffer))
    }

    fn array(&mut self, path: String, number: CType, ty: &Type, needs_type: bool) -> Part {
        if ty.base == Base::Void && Hint::of_array(&path) != Hint::Scratch {
            self.untyped.push(format!("`{path}`"));
        }
        let role = if ty.is_const { ArrayRole::Input } else { ArrayRole::Output };
        let per_item = ty.fields.len().max(1) as i64;
        let len = Length::Formula(Formula::sum(Vec::new(), per_item));
        let buffer = Buffer { role, len, is_const: ty.is_const, needs_type, is_touched: true };
        self.add_leaf(path, number, Source::Random(Range::default()), Some(buffer))
    }

    fn whole_struct(&mut self, path: String, ty: &Type) -> Part {
        let prototype = self.model.prototype.clone();
        let may_use_initialiser = self.filling == Filling::ByInitialiser && ty.pointers == 1 && !path.contains('.');
        let initialiser = find_initialiser(ty, &prototype, &self.all.prototypes).filter(|_| may_use_initialiser);
        if initialiser.is_none() && (ty.layout == Layout::Opaque || ty.fields.is_empty()) {
            return Part::Zero(ty.clone());
        }
        let is_writable = ty.pointers == 1 && !ty.is_const;
        let is_field = |parameter: &Parameter| ty.fields.iter().any(|field| field.name == parameter.name);
        let mut whole =
            StructPart { path, fields: Vec::new(), init: None, role: None, coarsest_float: coarsest_float(ty) };
        if let Some(initialiser) = initialiser {
            whole.init = Some(self.init(&whole.path, initialiser, ty));
            self.model.calls = 2;
            whole.role = (is_writable && !has_pointers(ty) && !ty.fields.is_empty()).then_some(ArrayRole::Inplace);
            // An initialiser without parameters of its own may take the struct's numbers as its input.
            if !has_pointers(ty)
                && initialiser
                    .way_to_fill(ty)
                    .is_some_and(|(style, _)| !style.gives_pointer() && initialiser.returns.struct_name().is_none())
            {
                let is_param =
                    |field: &Field| initialiser.parameters.iter().any(|parameter| parameter.name == field.name);
                let numbers = ty.fields.iter().filter(|field| field.number().is_some() && !is_param(field));
                whole.fields = numbers.map(|field| self.field(&whole.path, field)).collect();
            }
        } else if is_writable
            && is_initialiser(&prototype)
            && prototype.way_to_fill(ty).is_some_and(|(_, at)| at == Some(0))
            && self.model.args.is_empty()
            && (has_pointers(ty) || prototype.parameters.iter().any(is_field))
        {
            whole.role = Some(ArrayRole::Output);
        } else {
            whole.role = is_writable.then_some(ArrayRole::Inplace);
            whole.fields = self.fields(&whole.path, ty);
        }
        Part::Struct(Box::new(whole))
    }

    fn init(&mut self, path: &str, initialiser: &Prototype, ty: &Type) -> Init {
        let target = initialiser.way_to_fill(ty).and_then(|(_, position)| position);
        let mut params = Vec::new();
        for (_, parameter) in
            initialiser.parameters.iter().enumerate().filter(|(position, _)| Some(*position) != target)
        {
            // An allocator takes memory of the caller's only if it is given some.
            let is_optional =
                target.is_none() && parameter.ty.pointers > 0 && has_word(&parameter.name, &["mem", "lenmem"]);
            if !is_optional {
                params.push(self.item(path, &parameter.name, &parameter.ty));
            }
        }
        Init { function: initialiser.name.clone(), params, status: success_of(&initialiser.returns, self.all) }
    }

    /// Of a union, only one field is filled.
    fn fields(&mut self, path: &str, ty: &Type) -> Vec<Item> {
        let of_union = ty.whole_view().or(ty.fields.iter().find(|field| field.is_in_union));
        let filled = ty.fields.iter().filter(|field| !field.is_in_union || of_union == Some(field));
        filled.map(|field| self.field(path, field)).collect()
    }

    fn field(&mut self, parent: &str, field: &Field) -> Item {
        let path = format!("{parent}.{}", field.name);
        let part = match field.inner_array().filter(|(number, len)| number.is_portable() && *len > 0) {
            Some((number, _)) => {
                let buffer = Buffer {
                    role: ArrayRole::Input,
                    len: Length::Declared,
                    is_const: false,
                    needs_type: false,
                    is_touched: true,
                };
                self.add_leaf(path, number, Source::Random(Range::default()), Some(buffer))
            }
            None if field.array_len.is_some() => Part::Zero(field.ty.clone()),
            None if field.is_inner_struct() => {
                let fields = self.fields(&path, &field.ty);
                Part::Struct(Box::new(StructPart { path, fields, init: None, role: None, coarsest_float: None }))
            }
            None => return self.item(parent, &field.name, &field.ty),
        };
        Item { name: field.name.clone(), declaration: field.ty.declare(&field.name), part }
    }

    /// A variable takes the last part of its leaf's path as its name, or as much more as tells it from the others.
    fn name_variables(&mut self) {
        let paths: Vec<String> = self.model.variables.iter().map(|variable| variable.name.clone()).collect();
        let ending = |path: &str, parts: usize| {
            let all: Vec<&str> = path.split('.').collect();
            all[all.len().saturating_sub(parts)..].join("_")
        };
        let mut taken: Vec<String> = Vec::new();
        for (variable, path) in self.model.variables.iter_mut().zip(&paths) {
            let is_unique =
                |parts: &usize| paths.iter().filter(|other| ending(other, *parts) == ending(path, *parts)).count() == 1;
            variable.name = ending(path, (1..path.split('.').count()).find(is_unique).unwrap_or(usize::MAX));
            while is_reserved_name(&variable.name)
                || variable.name == super::sweep::CASE
                || taken.contains(&variable.name)
            {
                variable.name.push('_');
            }
            taken.push(variable.name.clone());
        }
    }

    /// The product of all sizes is enough for a matrix, a strided vector and a convolution alike.
    fn guess_lengths(&mut self) {
        let mut sizes = self.model.sizes();
        sizes.retain(|&size| self.model.variables[size].usual > 0);
        for buffer in self.model.leaves.iter_mut().filter_map(|leaf| leaf.buffer.as_mut()) {
            if let Length::Formula(formula) = &mut buffer.len {
                let per_item = formula.constant;
                *formula = match sizes[..] {
                    [] => Formula::sum(Vec::new(), FIXED_LENGTH * per_item),
                    _ if sizes.len() > SOME_SIZES => Formula::sum(Vec::new(), LENGTH_FOR_MANY_SIZES * per_item),
                    _ => Formula::sum(vec![Term::product(&sizes).times(per_item)], 0),
                };
            }
        }
    }
}
