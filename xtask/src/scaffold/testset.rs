//! Drafts a testset for a family of functions, and lists the guesses that the draft rests on.

use std::collections::HashSet;

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::argument::ArgumentDrafter;
use super::family::{Family, Slot};
use super::lines::{Line, toml_list};
use super::role::Role;
use crate::base::Result;
use crate::codegen::render;
use crate::input::headers::Base;

/// What the testset must name itself, because the project's library does not. Paths start at the testset's folder.
#[derive(Default)]
pub struct Surroundings {
    pub sources: Vec<String>,
    pub include: Vec<String>,
    pub headers: Vec<String>,
}

pub struct Draft {
    pub text: String,
    /// The guesses that a person should look at.
    pub review: Vec<String>,
}

pub fn draft(family: &Family, surroundings: &Surroundings) -> Result<Draft> {
    let arrays: Vec<&Slot> = family.slots.iter().filter(|slot| Role::of(slot, family) == Role::Array).collect();
    let mut drafter = ArgumentDrafter::new(family);
    let mut top = top_lines(family, surroundings);
    if !arrays.is_empty() {
        drafter.review.push(format!("each array's `len`, which is a guess: {}", drafter.array_length()));
        if let Some(product) = drafter.product_of_sizes() {
            top.push(Line::text("ops", &product).comment("review: for the benchmark row"));
        }
    }
    let args: Vec<Vec<Line>> = family.slots.iter().map(|slot| drafter.draft(slot)).collect();
    let returns = returns_lines(family, &mut drafter);

    let mut review = drafter.review;
    let has_outputs = arrays.iter().any(|slot| !slot.first().ty.is_const);
    if returns.is_none() && !has_outputs {
        review.push("what to check: it runs once it has an `output` or `inplace` array".to_owned());
    }
    if !drafter.sweeps.is_empty() {
        review.push("the values under [sweep]".to_owned());
    }
    review.push("`reference`: the host runs the same source, so it shares any mistake in the algorithm".to_owned());
    let mut seen = HashSet::new();
    review.retain(|item| seen.insert(item.clone()));

    let context = context! {
        prototype => family.members[0].prototype.to_string(),
        top => Value::from(Serde(top)),
        sweeps => Value::from(Serde(drafter.sweeps)),
        args => Value::from(Serde(args)),
        returns => Value::from(Serde(returns)),
    };
    Ok(Draft { text: render("testset.toml", context)?, review })
}

fn top_lines(family: &Family, surroundings: &Surroundings) -> Vec<Line> {
    let mut versions: Vec<String> = family.members.iter().map(|member| member.version.clone()).collect();
    versions.retain(|version| !version.is_empty());
    let Surroundings { sources, include, headers } = surroundings;
    let mut lines = vec![Line::text("function", &family.stem)];
    for (key, items) in [("versions", &versions), ("sources", sources), ("include", include), ("headers", headers)] {
        if !items.is_empty() {
            lines.push(Line::new(key, toml_list(items)));
        }
    }
    lines
}

/// The lines of `[returns]`. Only a function that returns a number gets that table.
fn returns_lines(family: &Family, drafter: &mut ArgumentDrafter<'_>) -> Option<Vec<Line>> {
    let returned = &family.members[0].prototype.returns;
    if returned.pointers == 0 && returned.number().is_some() {
        let types = family.members.iter().map(|member| (member.version.as_str(), &member.prototype.returns));
        return Some(drafter.tolerance(types).into_iter().collect());
    }
    if returned.pointers > 0 || returned.base != Base::Void {
        let guess = "the return value, which is not checked: for a pointer, `[returns]` takes `points_to`";
        drafter.review.push(guess.to_owned());
    }
    None
}
