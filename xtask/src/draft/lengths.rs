//! Gives each array its direction and its length, from the footprints of the calls that have worked.

use super::fit::{Fit, Measurement, fit};
use super::formula::{Formula, Term, Values};
use super::hints::{Hint, has_word};
use super::model::{Condition, Length, Model, Source, VariableKind};
use super::sample::Sample;
use super::variables::{MOST_SIZES_WITH_ROWS, SOME_SIZES};
use crate::platform::Footprint;
use crate::spec::ArrayRole;

/// A formula mentions at most this many sizes.
const MOST_VARIABLES: usize = 8;
/// A scratch array without a formula has up to this many times the sum of the sizes.
const MOST_ROOM_FACTOR: i64 = 4;
const LONGEST_TABLE: i64 = 4;

/// What is known of the length of one array.
pub struct Fitted {
    pub leaf: usize,
    /// The length is absent where no formula is found.
    pub len: Option<Length>,
    pub is_exact: bool,
    /// What is wrong with the function, and the values at which that shows.
    pub finding: Option<(String, Values)>,
    pub doubt: Option<String>,
}

/// Says of each array whether it is read, written or both.
pub fn set_directions(model: &mut Model, samples: &[Sample]) {
    let any = |leaf: usize, has: fn(&Footprint) -> bool| samples.iter().any(|sample| has(&sample.footprints[leaf]));
    let arrays = model.open_arrays();
    // The name tells a function's own notes from a result that it only builds up in place.
    let is_scratch = |leaf: usize| model.leaves[leaf].hint == Hint::Scratch && !any(leaf, |one| one.reads_first);
    let returns_result = model.success.is_none() && model.prototype.returns.element().is_some();
    let has_result =
        returns_result || arrays.iter().any(|&leaf| any(leaf, |one| one.writes_in_call) && !is_scratch(leaf));
    let mut roles = Vec::new();
    for &leaf in &arrays {
        let is_written = any(leaf, |one| !one.written.is_empty());
        let is_read_first = any(leaf, |one| one.reads_first);
        let holds_result = any(leaf, |one| one.writes_in_call) && !(is_scratch(leaf) && has_result);
        let role = match (is_written, is_read_first) {
            (false, _) => ArrayRole::Input,
            (true, true) => ArrayRole::Inplace,
            (true, false) if holds_result => ArrayRole::Output,
            (true, false) => ArrayRole::Scratch,
        };
        roles.push((role, is_written || any(leaf, |one| !one.read.is_empty())));
    }
    for (leaf, (role, is_touched)) in arrays.into_iter().zip(roles) {
        let Some(buffer) = &mut model.leaves[leaf].buffer else { continue };
        buffer.is_touched = is_touched;
        buffer.role = match role {
            _ if buffer.is_const => ArrayRole::Input,
            _ if !is_touched => ArrayRole::Scratch,
            role => role,
        };
    }
}

/// `affected` lists for each variable the leaves whose extents it is known to change. The extents of the leaves
/// `by_data` depend on the data too.
pub fn fit_all(model: &Model, samples: &[Sample], affected: &[Vec<usize>], by_data: &[usize]) -> Vec<Fitted> {
    let fit_leaf = |leaf: usize| {
        let mut sizes = model.sizes();
        if sizes.len() > SOME_SIZES {
            sizes.retain(|&size| affected[size].contains(&leaf));
            sizes.truncate(MOST_VARIABLES);
        }
        let mut fitted = fit_one(model, leaf, samples, &sizes, by_data.contains(&leaf));
        if fitted.len.is_none() {
            fitted.len = roomy_length(model, leaf, samples, &sizes).map(Length::Formula);
        }
        fitted
    };
    model.open_arrays().into_iter().map(fit_leaf).collect()
}

fn fit_one(model: &Model, leaf: usize, samples: &[Sample], sizes: &[usize], is_by_data: bool) -> Fitted {
    let own = &model.leaves[leaf];
    let role = own.buffer.as_ref().map_or(ArrayRole::Input, |buffer| buffer.role);
    let all: Vec<Measurement<'_>> =
        samples.iter().map(|sample| (&sample.values[..], sample.extent(leaf, own))).collect();
    let mut fitted = Fitted { leaf, len: None, is_exact: false, finding: None, doubt: None };
    let show = |formula: &Formula| formula.show(&model.names());
    let smallest = |is_wanted: &dyn Fn(&Measurement<'_>) -> bool| {
        all.iter().filter(|one| is_wanted(one)).min_by_key(|(_, extent)| *extent)
    };
    // With many sizes, some calls contradict themselves. No such call, and no luck of the data, is held against a function.
    let may_be_broken = model.sizes().len() <= SOME_SIZES && role != ArrayRole::Scratch && !is_by_data;
    let found = fit(&all, sizes, may_be_broken);
    if !matches!(found, Some(Fit::Exact(_)))
        && let Some(len) = fit_by_choice(model, &all, sizes)
    {
        return Fitted { len: Some(len), is_exact: true, ..fitted };
    }
    match found {
        Some(Fit::Exact(formula)) => {
            let rows =
                as_rows(&formula).filter(|_| role != ArrayRole::Scratch && model.sizes().len() <= MOST_SIZES_WITH_ROWS);
            if formula.has_odd_constant() && role != ArrayRole::Scratch {
                fitted.doubt = Some(format!("the length of `{}`, `{}`, has an odd constant", own.path, show(&formula)));
            }
            fitted.is_exact = true;
            fitted.len = Some(rows.unwrap_or(Length::Formula(formula)));
        }
        Some(Fit::Bound(_)) if role == ArrayRole::Output && model.sizes().len() > SOME_SIZES => {}
        Some(Fit::Bound(formula)) => {
            let is_meant_whole = role == ArrayRole::Output || (may_be_broken && !formula.terms.is_empty());
            if let Some((at, extent)) = smallest(&|(at, extent)| *extent < formula.value(at)).filter(|_| is_meant_whole)
            {
                let verb = if role == ArrayRole::Input { "reads" } else { "writes" };
                let (path, len, sizes) = (&own.path, show(&formula), model.show_sizes(at));
                fitted.doubt =
                    Some(format!("`{path}` has `{len}` elements, but the function {verb} only {extent} at {sizes}"));
            }
            fitted.len = Some(Length::Formula(formula));
        }
        Some(Fit::Broken(formula)) => {
            if let Some((at, extent)) = smallest(&|(at, extent)| *extent > formula.value(at)) {
                let is_write = samples.iter().any(|one| {
                    one.values == *at
                        && i64::from(one.footprints[leaf].written.end)
                            > formula.value(at) * own.ty.element.bytes() as i64
                });
                let verb = if is_write { "writes" } else { "reads" };
                let words = format!(
                    "`{}` has `{}` elements, but the function {verb} {extent} at {}",
                    own.path,
                    show(&formula),
                    model.show_sizes(at)
                );
                fitted.finding = Some((words, at.to_vec()));
            }
            fitted.len = Some(Length::Formula(formula));
        }
        None => {}
    }
    fitted
}

/// A length that is enough for an array whose extent has no formula. A scratch array may well be too long. An input may
/// be a short table, or a matrix with the sides that its struct gives.
fn roomy_length(model: &Model, leaf: usize, samples: &[Sample], sizes: &[usize]) -> Option<Formula> {
    let own = &model.leaves[leaf];
    let mut candidates = Vec::new();
    match own.buffer.as_ref()?.role {
        ArrayRole::Scratch if model.sizes().len() <= SOME_SIZES => {
            for times in 1..=MOST_ROOM_FACTOR {
                let terms = sizes.iter().map(|&size| Term::product(&[size]).times(times));
                candidates.push(Formula::sum(terms.collect(), 0));
            }
        }
        ArrayRole::Input => {
            candidates.extend((1..=LONGEST_TABLE).map(|len| Formula::sum(Vec::new(), len)));
            candidates.extend(sides_in_struct(model, leaf).map(|sides| Formula::sum(vec![Term::product(&sides)], 0)));
        }
        _ => {}
    }
    let is_enough =
        |formula: &Formula| samples.iter().all(|sample| sample.extent(leaf, own) <= formula.value(&sample.values));
    candidates.into_iter().find(is_enough)
}

/// The variables of the two numbers of a struct that has just those and one array, as a matrix has.
fn sides_in_struct(model: &Model, array: usize) -> Option<Vec<usize>> {
    let parent = model.leaves[array].parent();
    let others = (0..model.leaves.len()).filter(|&at| at != array && model.leaves[at].parent() == parent);
    let mut sides: Vec<usize> = others.map(|at| model.leaves[at].variable()).collect::<Option<_>>()?;
    sides.sort_unstable();
    let sizes = model.sizes();
    (!parent.is_empty() && sides.len() == 2 && sides.iter().all(|side| sizes.contains(side))).then_some(sides)
}

/// Whether the length of each matrix in a struct follows from the product of the struct's own sides.
pub fn are_structs_whole(model: &Model) -> bool {
    model.open_arrays().into_iter().all(|array| {
        let Some(sides) = sides_in_struct(model, array) else { return true };
        match model.leaves[array].buffer.as_ref().map(|buffer| &buffer.len) {
            Some(Length::Formula(formula)) => match &formula.terms[..] {
                [] => true,
                [only] => only.variables() == Some(sides),
                _ => false,
            },
            _ => false,
        }
    })
}

/// Looks for a choice that has an exact formula for each of its values.
fn fit_by_choice(model: &Model, all: &[Measurement<'_>], sizes: &[usize]) -> Option<Length> {
    let by = |choice: usize| {
        let exact_at = |value: &i64| {
            let own: Vec<Measurement<'_>> = all.iter().filter(|(at, _)| at[choice] == *value).copied().collect();
            let is_enough = own.len() > 2 * sizes.len();
            if let Some(Fit::Exact(formula)) = is_enough.then(|| fit(&own, sizes, false))? {
                Some(formula)
            } else {
                None
            }
        };
        Some(Length::ByChoice {
            choice,
            formulas: model.variables[choice].values.iter().map(exact_at).collect::<Option<_>>()?,
        })
    };
    model.variables_of_kind(VariableKind::Choice).into_iter().find_map(by)
}

/// Recognises `(rows - 1) * stride + cols`, and `(n - 1) * stride + 1`.
fn as_rows(formula: &Formula) -> Option<Length> {
    let with = |coefficient: i64, count: usize| {
        let terms = formula.terms.iter().filter(move |term| term.coefficient == coefficient);
        terms.filter_map(Term::variables).find(|variables| variables.len() == count)
    };
    let stride = with(-1, 1)?[0];
    let product = with(1, 2).filter(|product| product.contains(&stride))?;
    let count = product.into_iter().find(|variable| *variable != stride)?;
    let width = with(1, 1).map(|only| only[0]);
    let is_whole = (formula.terms.len(), formula.constant) == if width.is_some() { (3, 0) } else { (2, 1) };
    is_whole.then_some(Length::Rows { count, width, stride })
}

/// Puts the lengths into the model. Rows must not overlap.
pub fn apply(model: &mut Model, all: &[Fitted]) {
    for fitted in all {
        if let Some(Length::Rows { width: Some(width), stride, .. }) = fitted.len {
            let condition = Condition::AtMost(Formula::of_variables(&[width], 0), Formula::of_variables(&[stride], 0));
            model.conditions.retain(|known| *known != condition);
            model.conditions.push(condition);
        }
        if let Some(buffer) = &mut model.leaves[fitted.leaf].buffer {
            buffer.len = fitted.len.clone().unwrap_or(Length::Listed(Vec::new()));
        }
    }
}

/// Gives the sides of a struct's array to those of the struct's numbers that the function has not looked at. The
/// function may look at them in another build, and a person will.
pub fn fill_unused_sides(model: &mut Model) {
    let is_transposing = has_word(&model.prototype.name, &["trans", "transpose"]);
    for array in model.open_arrays() {
        let own = model.leaves[array].clone();
        let Some(Length::Formula(Formula { terms, constant: 0, divisor: 1 })) =
            own.buffer.as_ref().map(|buffer| &buffer.len)
        else {
            continue;
        };
        let ([term], false) = (&terms[..], own.parent().is_empty()) else { continue };
        let Some(mut sides) = term.variables() else { continue };
        let mut numbers: Vec<usize> =
            (0..model.leaves.len()).filter(|&at| model.leaves[at].parent() == own.parent()).collect();
        numbers.retain(|&at| model.leaves[at].range().is_none());
        if numbers.len() != sides.len() {
            continue;
        }
        for variable in numbers.iter().filter_map(|&at| model.leaves[at].variable()) {
            if let Some(position) = sides.iter().position(|side| *side == variable) {
                sides.remove(position);
            }
        }
        numbers.retain(|&at| model.leaves[at].variable().is_none());
        if is_transposing && own.buffer.is_some_and(|buffer| buffer.role == ArrayRole::Output) {
            sides.reverse();
        }
        if numbers.len() == sides.len() {
            for (at, side) in numbers.into_iter().zip(sides) {
                model.leaves[at].source = Source::Variable(side);
            }
        }
    }
}

/// The arrays whose length is the square of the size that is taken as their side.
pub fn squares(model: &Model) -> Vec<usize> {
    let is_square = |&leaf: &usize| {
        let square = model.side_of(&model.leaves[leaf]).map(|side| Formula::sum(vec![Term::product(&[side, side])], 0));
        model.leaves[leaf].buffer.as_ref().map(|buffer| buffer.len.clone()) == square.map(Length::Formula)
    };
    model.open_arrays().into_iter().filter(is_square).collect()
}
