//! The sequence of a case's corner runs. Each run can change the case's spec, and can say in words what it has changed.

use std::collections::HashSet;
use std::iter;
use std::sync::Arc;

use rand_chacha::ChaCha8Rng;

use super::fill::{Fill, Recipe};
use super::input::Input;
use super::pairs::{EdgeRecipes, RecipeStream, in_turns};
use super::patterns;
use crate::base::{Key, text};
use crate::config::Corner;
use crate::spec::{CaseSpec, Data, Poison, Variation};
use crate::stimulus::{Streams, draw_below};

/// The names of the random streams. No argument can have these names.
const RECIPE_STREAM: &str = "corner recipes";
const VALUE_STREAM: &str = "corner values";
/// The corners with a random part come round until each has drawn about this many values, within these limits.
const RANDOM_VALUES: usize = 256;
const LEAST_RANDOM_ROUNDS: usize = 4;
const MOST_RANDOM_ROUNDS: usize = 16;

/// One further run of a case.
pub struct CornerRun {
    pub corner: Corner,
    inputs: Arc<[Input]>,
    /// Both lists have one entry for each input, or are empty if the inputs keep their seeded values.
    fills: Vec<Fill>,
    bytes: Vec<Arc<[u8]>>,
}

/// All corner runs of one case, the likeliest to fail first. No two runs have the same inputs.
pub struct CornerRuns {
    inputs: Arc<[Input]>,
    recipes: RecipeStream,
    skipped: Vec<Corner>,
    rng: ChaCha8Rng,
    seen: HashSet<Key>,
}

impl CornerRuns {
    pub fn new(inputs: Arc<[Input]>, streams: &Streams, skipped: &[Corner]) -> Self {
        let mut rng = streams.stream(RECIPE_STREAM, 0);
        let essential = patterns::essential(&inputs, &mut rng);
        // Most cases have a budget for the essential runs alone.
        let later_inputs = inputs.clone();
        let later = iter::once_with(move || later_recipes(later_inputs, rng)).flatten();
        Self {
            inputs,
            recipes: Box::new(essential.into_iter().chain(later)),
            skipped: skipped.to_vec(),
            rng: streams.stream(VALUE_STREAM, 0),
            seen: HashSet::new(),
        }
    }
}

fn later_recipes(inputs: Arc<[Input]>, mut rng: ChaCha8Rng) -> RecipeStream {
    let edges = EdgeRecipes::new(&inputs, &mut rng);
    let variations = patterns::variations(&inputs);
    let longest = inputs.iter().map(|input| input.count).max().unwrap_or(1);
    let rounds = (RANDOM_VALUES / longest).clamp(LEAST_RANDOM_ROUNDS, MOST_RANDOM_ROUNDS);
    let random = (0..rounds).flat_map(move |_| patterns::random_round(&inputs, &mut rng));
    in_turns(vec![
        (edges.packed_pairs(), 3),
        (edges.each_value(), 1),
        (Box::new(variations.into_iter().chain(random)), 2),
        (edges.whole_arrays(), 1),
    ])
}

impl Iterator for CornerRuns {
    type Item = CornerRun;

    /// A corner that is left out is made all the same. So the other runs stay as they are, and none of them brings the
    /// same inputs back under another name.
    fn next(&mut self) -> Option<CornerRun> {
        loop {
            let recipe = self.recipes.next()?;
            let run = CornerRun::make(&self.inputs, recipe, &mut self.rng);
            let is_new = !run.changes_inputs() || self.seen.insert(Key::of_bytes(&run.bytes.concat()));
            if is_new && !self.skipped.contains(&run.corner) {
                return Some(run);
            }
        }
    }
}

impl CornerRun {
    fn make(inputs: &Arc<[Input]>, Recipe { corner, fills }: Recipe, rng: &mut ChaCha8Rng) -> Self {
        let mut positions: Vec<usize> = (0..fills.len()).collect();
        positions.sort_by_key(|&position| matches!(fills[position], Fill::Like { .. }));
        let mut made = vec![Vec::new(); fills.len()];
        for position in positions {
            made[position] = fills[position].bytes(&inputs[position], &made, rng);
        }
        Self { corner, inputs: inputs.clone(), fills, bytes: made.into_iter().map(Arc::from).collect() }
    }

    /// Any run that changes the inputs, and is of no corner among `skipped`.
    pub fn random(inputs: &Arc<[Input]>, skipped: &[Corner], rng: &mut ChaCha8Rng) -> Option<Self> {
        let mut recipes = match draw_below(3, rng) {
            0 => patterns::essential(inputs, rng),
            1 => patterns::variations(inputs),
            _ => patterns::random_round(inputs, rng),
        };
        recipes.retain(|recipe| !recipe.fills.is_empty() && !skipped.contains(&recipe.corner));
        let chosen = (!recipes.is_empty()).then(|| recipes.swap_remove(draw_below(recipes.len(), rng)))?;
        Some(Self::make(inputs, chosen, rng))
    }

    /// Whether the run has other inputs than the seeded run, and not only other poison.
    pub fn changes_inputs(&self) -> bool {
        !self.fills.is_empty()
    }

    /// The spec of the seeded run, with this run's inputs and poison.
    pub fn apply_to(&self, seeded: &CaseSpec) -> CaseSpec {
        let mut spec = seeded.clone();
        for (input, bytes) in self.inputs.iter().zip(&self.bytes) {
            spec.args[input.arg].set_data(Data::Bytes(bytes.clone()));
        }
        spec.set_poison(self.poison());
        spec
    }

    /// The same change as [`Self::apply_to`] makes.
    pub fn variation(&self) -> Variation {
        let values = self.inputs.iter().map(|input| input.arg).zip(self.bytes.iter().cloned()).collect();
        Variation { values, poison: self.poison(), ..Variation::default() }
    }

    fn poison(&self) -> Poison {
        match self.corner {
            Corner::Junk => Poison::Negative,
            Corner::Nan => Poison::Nan,
            _ => Poison::default(),
        }
    }

    /// The words that follow "with" in a message, such as `a = all -32768, b = all -32768`.
    pub fn words(&self, seeded: &CaseSpec) -> String {
        if self.corner == Corner::Junk {
            return "negative junk in the registers that carry no argument".to_owned();
        }
        if self.corner == Corner::Nan {
            return nan_words(seeded);
        }
        let mut parts = Vec::new();
        for ((input, fill), bytes) in self.inputs.iter().zip(&self.fills).zip(&self.bytes) {
            let mut part = format!("{} = {}", input.name, fill.words(input, bytes, &self.inputs));
            if let Some(constraints) = &seeded.args[input.arg].constraints {
                part += &format!(" (then {})", constraints.words());
            }
            parts.push(part);
        }
        parts.join(", ")
    }
}

fn nan_words(seeded: &CaseSpec) -> String {
    let mut parts = Vec::new();
    for (_, arg, array) in seeded.arrays().filter(|(_, _, array)| array.takes_poison()) {
        let contents = if array.ty.element.is_float() { "all NaN" } else { "all bits set" };
        parts.push(format!("{} = {contents} at the start", arg.name));
    }
    parts.push("NaN in the registers that carry no argument".to_owned());
    text::join(parts, ", ")
}
