//! The recipes that give whole arrays a shape, such as rising or all zero, and those that draw unusual values.

use rand_chacha::ChaCha8Rng;

use super::domain::Domain;
use super::draw::{self, Distribution};
use super::fill::{Fill, Recipe, Relation};
use super::input::Input;
use crate::config::Corner;
use crate::stimulus::{draw_below, draw_share};

/// More steps than any range has, so that a value moves to the end of its range.
const FAR: i128 = 1 << 80;

/// Gives an index in an array of so many elements.
type Place = fn(usize) -> usize;

const FIRST: Place = |_| 0;
const LAST: Place = |count| count - 1;
const MIDDLE: Place = |count| count / 2;
/// The first element that a loop over blocks of four, or of eight, leaves to its tail.
const TAIL_OF_FOUR: Place = |count| (count - 1) / 4 * 4;
const TAIL_OF_EIGHT: Place = |count| (count - 1) / 8 * 8;

/// Collects recipes for the inputs of one case.
struct Recipes<'a> {
    inputs: &'a [Input],
    list: Vec<Recipe>,
}

/// One run of nearly every corner. The runs that matter most for a large case come first.
pub fn essential(inputs: &[Input], rng: &mut ChaCha8Rng) -> Vec<Recipe> {
    let mut recipes = Recipes { inputs, list: Vec::new() };
    recipes.constant(Corner::Least, Domain::least_bits);
    recipes.constant(Corner::Greatest, Domain::greatest_bits);
    recipes.seeded(Corner::Nan);
    recipes.drawn(Corner::Edges, Distribution::Edges(2));
    recipes.opposite(0);
    recipes.constant(Corner::Zero, Domain::zero_bits);
    recipes.drawn(Corner::Negative, Distribution::Negative);
    recipes.drawn(Corner::Positive, Distribution::Positive);
    recipes.arrays(Corner::Rising, |_, _| Fill::Rising);
    recipes.arrays(Corner::Falling, |_, _| Fill::Falling);
    recipes.alternating(Domain::least_bits, Domain::greatest_bits);
    recipes.drawn(Corner::Magnitudes, Distribution::Magnitudes);
    recipes.drawn(Corner::Small, Distribution::Few);
    recipes.silence(MIDDLE);
    recipes.related(Corner::Equal, |_| Relation::Equal { from: 0 });
    recipes.one_difference(LAST, 1);
    recipes.single(LAST, Domain::greatest_bits);
    recipes.drawn(Corner::Halves, Distribution::Halves);
    recipes.drawn(Corner::Tiny, Distribution::Underflowing);
    recipes.drawn(Corner::Subnormal, Distribution::Subnormal);
    recipes.drawn(Corner::NearlyEqual, Distribution::Near(draw_share(rng)));
    recipes.random_constant(rng);
    recipes.seeded(Corner::Junk);
    recipes.list
}

/// The other places and values of the corners that have a shape.
pub fn variations(inputs: &[Input]) -> Vec<Recipe> {
    let mut recipes = Recipes { inputs, list: Vec::new() };
    let one = |domain: &Domain| domain.nearest(1.0);
    let minus_one = |domain: &Domain| domain.nearest(-1.0);
    recipes.constant(Corner::Constant, one);
    recipes.constant(Corner::Constant, minus_one);
    recipes.silence(FIRST);
    recipes.silence(LAST);
    recipes.step(Domain::greatest_bits, Domain::least_bits);
    recipes.step(Domain::least_bits, Domain::greatest_bits);
    for place in [FIRST, TAIL_OF_FOUR, LAST, MIDDLE, TAIL_OF_EIGHT] {
        recipes.single(place, Domain::least_bits);
        recipes.one_difference(place, -FAR);
        recipes.single(place, Domain::greatest_bits);
        recipes.one_difference(place, 1);
    }
    recipes.single(FIRST, one);
    recipes.single(LAST, one);
    recipes.related(Corner::Mirrored, |_| Relation::Negated);
    recipes.related(Corner::Mirrored, |_| Relation::Mirrored);
    recipes.related(Corner::NearlyEqual, |_| Relation::NearlyEqual);
    recipes.alternating(Domain::greatest_bits, Domain::least_bits);
    recipes.alternating(Domain::least_bits, Domain::zero_bits);
    recipes.alternating(Domain::zero_bits, Domain::greatest_bits);
    recipes.alternating(one, minus_one);
    recipes.arrays(Corner::Rising, |position, _| if position % 2 == 0 { Fill::Rising } else { Fill::Falling });
    recipes.arrays(Corner::Falling, |position, _| if position % 2 == 0 { Fill::Falling } else { Fill::Rising });
    for (position, input) in inputs.iter().enumerate() {
        let domain = &input.domain;
        recipes.opposite(position);
        recipes.alone(Corner::Zero, position, Fill::All(domain.zero_bits()));
        recipes.alone(Corner::Least, position, Fill::All(domain.least_bits()));
        recipes.alone(Corner::Greatest, position, Fill::All(domain.greatest_bits()));
        if Distribution::Subnormal.suits(domain) {
            recipes.alone(Corner::Subnormal, position, Fill::Drawn(Distribution::Subnormal));
        }
    }
    recipes.list
}

/// One more run of each corner that has a random part.
pub fn random_round(inputs: &[Input], rng: &mut ChaCha8Rng) -> Vec<Recipe> {
    let mut recipes = Recipes { inputs, list: Vec::new() };
    let share = draw_share(rng);
    let somewhere = |count: usize| (share * count as f64) as usize;
    recipes.drawn(Corner::Edges, Distribution::Edges(1));
    recipes.drawn(Corner::Magnitudes, Distribution::Magnitudes);
    recipes.drawn(Corner::Halves, Distribution::Halves);
    recipes.drawn(Corner::Small, Distribution::Quiet(draw_share(rng)));
    recipes.random_constant(rng);
    recipes.drawn(Corner::Tiny, Distribution::Tiny);
    recipes.drawn(Corner::Edges, Distribution::Edges(2 + draw_below(3, rng)));
    recipes.drawn(Corner::Small, Distribution::Few);
    recipes.one_difference(somewhere, [1, -1, FAR, -FAR][draw_below(4, rng)]);
    recipes.drawn(Corner::NearlyEqual, Distribution::Near(draw_share(rng)));
    recipes.drawn(Corner::Tiny, Distribution::Underflowing);
    recipes.drawn(Corner::Subnormal, Distribution::Subnormal);
    recipes.arrays(Corner::Single, |_, input| Fill::Single {
        index: somewhere(input.count),
        bits: draw::uniform(&input.domain, rng),
    });
    let longest = inputs.iter().map(|input| input.count).max().unwrap_or(1);
    recipes.related(Corner::Equal, |input| Relation::Equal { from: somewhere(longest - input.count + 1) });
    recipes.list
}

impl Recipes<'_> {
    /// Adds a recipe from the fill of each input. `fill` gets the input's position too.
    fn add(&mut self, corner: Corner, mut fill: impl FnMut(usize, &Input) -> Fill) {
        if !self.inputs.is_empty() {
            let fills = self.inputs.iter().enumerate().map(|(position, input)| fill(position, input)).collect();
            self.list.push(Recipe { corner, fills });
        }
    }

    fn seeded(&mut self, corner: Corner) {
        self.list.push(Recipe { corner, fills: Vec::new() });
    }

    /// Gives the arrays a shape. A scalar has no shape, and is random.
    fn arrays(&mut self, corner: Corner, mut fill: impl FnMut(usize, &Input) -> Fill) {
        if self.inputs.iter().any(|input| input.count > 1) {
            self.add(corner, |position, input| if input.count > 1 { fill(position, input) } else { Fill::RANDOM });
        }
    }

    fn alone(&mut self, corner: Corner, chosen: usize, fill: Fill) {
        if self.inputs.len() > 1 {
            self.add(corner, |position, _| if position == chosen { fill.clone() } else { Fill::RANDOM });
        }
    }

    fn constant(&mut self, corner: Corner, value: impl Fn(&Domain) -> u64) {
        self.add(corner, |_, input| Fill::All(value(&input.domain)));
    }

    fn random_constant(&mut self, rng: &mut ChaCha8Rng) {
        self.add(Corner::Constant, |_, input| Fill::All(draw::uniform(&input.domain, rng)));
    }

    /// Puts one input at one end of its range and all other inputs at the other end, both ways round.
    fn opposite(&mut self, chosen: usize) {
        for is_chosen_least in [true, false] {
            self.add(Corner::Opposite, |position, Input { domain, .. }| {
                let is_least = (position == chosen) == is_chosen_least;
                Fill::All(if is_least { domain.least_bits() } else { domain.greatest_bits() })
            });
        }
    }

    fn alternating(&mut self, even: impl Fn(&Domain) -> u64, odd: impl Fn(&Domain) -> u64) {
        self.arrays(Corner::Alternating, |_, input| Fill::Alternating(even(&input.domain), odd(&input.domain)));
    }

    fn single(&mut self, place: Place, value: impl Fn(&Domain) -> u64) {
        self.arrays(Corner::Single, |_, input| Fill::Single { index: place(input.count), bits: value(&input.domain) });
    }

    /// Silences one call of each `per_call` array. Without such arrays, it silences a third of each array.
    fn silence(&mut self, place: Place) {
        let has_calls = self.inputs.iter().any(|input| input.calls > 1);
        self.arrays(Corner::Silence, |_, input| {
            let parts = if has_calls { input.calls } else { input.count.min(3) };
            let part = place(parts);
            let indices = part * input.count / parts..(part + 1) * input.count / parts;
            if parts > 1 { Fill::Silence(indices) } else { Fill::RANDOM }
        });
    }

    fn step(&mut self, before: impl Fn(&Domain) -> u64, after: impl Fn(&Domain) -> u64) {
        self.arrays(Corner::Step, |_, Input { count, domain, .. }| Fill::Step {
            index: MIDDLE(*count),
            before: before(domain),
            after: after(domain),
        });
    }

    /// Draws from a distribution for the inputs that it suits, if it suits any.
    fn drawn(&mut self, corner: Corner, distribution: Distribution) {
        let suits = |input: &Input| distribution.suits(&input.domain);
        if self.inputs.iter().any(suits) {
            self.add(corner, |_, input| if suits(input) { Fill::Drawn(distribution) } else { Fill::RANDOM });
        }
    }

    fn one_difference(&mut self, place: impl Fn(usize) -> usize, steps: i128) {
        self.related(Corner::OneDifference, |input| Relation::OneDifference { index: place(input.count), steps });
    }

    /// Makes each input follow from the first of the longest inputs of its type, if any two inputs have one type.
    fn related(&mut self, corner: Corner, relation: impl Fn(&Input) -> Relation) {
        let inputs = self.inputs;
        let source_of = |input: &Input| {
            let of_its_type = inputs.iter().enumerate().filter(|(_, other)| other.element() == input.element());
            of_its_type.rev().max_by_key(|(_, other)| other.count).map_or(0, |(position, _)| position)
        };
        if inputs.iter().enumerate().any(|(position, input)| source_of(input) != position) {
            self.add(corner, |position, input| match source_of(input) {
                source if source == position => Fill::RANDOM,
                source => Fill::Like { source, relation: relation(input) },
            });
        }
    }
}
