//! The recipes that go through the edge values of each input, and through every pair of edge values of two inputs.
//!
//! There are far more of these recipes than most budgets take. So they are made as they are asked for, the likeliest
//! pairs come first, and the seed shuffles the rest.

use std::iter;

use rand_chacha::ChaCha8Rng;

use super::draw;
use super::edges::{EdgeValues, TIERS};
use super::fill::{Fill, Recipe};
use super::input::Input;
use crate::config::Corner;

pub type RecipeStream = Box<dyn Iterator<Item = Recipe>>;

/// The tiers of two inputs, in the order in which their pairs are tried.
const TIER_ORDER: [[usize; 2]; TIERS * TIERS] = [
    [0, 0],
    [0, 1],
    [1, 0],
    [0, 2],
    [2, 0],
    [1, 1],
    [1, 2],
    [2, 1],
    [0, 3],
    [3, 0],
    [2, 2],
    [1, 3],
    [3, 1],
    [2, 3],
    [3, 2],
    [3, 3],
];
/// Whole arrays at one pair of values cost a run for each pair. They get only this much of [`TIER_ORDER`].
const BLOCKS_OF_WHOLE_ARRAYS: usize = 6;
/// The tiers before this one are short, and keep their order.
const FIRST_SHUFFLED_TIER: usize = 2;

/// One input with its edge values in this case's order.
#[derive(Clone)]
struct Side {
    position: usize,
    count: usize,
    edges: EdgeValues,
}

/// The edge values of all inputs of a case.
pub struct EdgeRecipes {
    sides: Vec<Side>,
}

impl EdgeRecipes {
    pub fn new(inputs: &[Input], rng: &mut ChaCha8Rng) -> Self {
        let mut sides = Vec::new();
        for (position, input) in inputs.iter().enumerate() {
            let mut edges = input.edges().clone();
            for values in edges.tiers[FIRST_SHUFFLED_TIER..].iter_mut().chain([&mut edges.unpaired]) {
                draw::shuffle(values, rng);
            }
            sides.push(Side { position, count: input.count, edges });
        }
        Self { sides }
    }

    /// Takes all inputs through their own edge values at once.
    pub fn each_value(&self) -> RecipeStream {
        let lists: Vec<(Vec<u64>, usize)> = self.sides.iter().map(|side| (side.all_values(), side.count)).collect();
        let runs = lists.iter().map(|(values, count)| values.len().div_ceil(*count)).max().unwrap_or(0);
        Box::new((0..runs).map(move |run| {
            let page = |(values, count): &(Vec<u64>, usize)| {
                let indices = run * count..run * count + values.len().min(*count);
                Fill::Listed(indices.map(|index| values[index % values.len()]).collect())
            };
            Recipe { corner: Corner::Edges, fills: lists.iter().map(page).collect() }
        }))
    }

    /// Every pair of edge values of any two inputs, with as many pairs in one run as the arrays hold. An only input
    /// has the pairs in neighbouring elements, as a complex number or a vector instruction would meet them.
    pub fn packed_pairs(&self) -> RecipeStream {
        if let [only] = &self.sides[..] {
            return only.neighbouring_pairs();
        }
        self.of_any_two(|longer, shorter| {
            if shorter.count == 1 && longer.count > 1 {
                return longer.with_scalar(shorter);
            }
            Box::new(
                chunks(longer.pairs_with(shorter, &TIER_ORDER), shorter.count)
                    .map(|pairs| [0, 1].map(|side| Fill::Listed(pairs.iter().map(|pair| pair[side]).collect()))),
            )
        })
    }

    /// The likeliest pairs as whole arrays, so that each pair reaches both the body of a loop and its tail.
    pub fn whole_arrays(&self) -> RecipeStream {
        if let [only] = &self.sides[..] {
            let values = only.edges.first_tiers(TIERS - 1).into_iter();
            return Box::new(values.map(|bits| Recipe { corner: Corner::Constant, fills: vec![Fill::All(bits)] }));
        }
        self.of_any_two(|longer, shorter| {
            let blocks = if longer.count > 1 { BLOCKS_OF_WHOLE_ARRAYS } else { 0 };
            Box::new(longer.pairs_with(shorter, &TIER_ORDER[..blocks]).map(|pair| pair.map(Fill::All)))
        })
    }

    /// Lets all couples of inputs take turns. `fills_of` gets the longer input first, and the other inputs are random.
    fn of_any_two(&self, fills_of: impl Fn(&Side, &Side) -> Box<dyn Iterator<Item = [Fill; 2]>>) -> RecipeStream {
        let input_count = self.sides.len();
        let mut streams: Vec<RecipeStream> = Vec::new();
        for (index, first) in self.sides.iter().enumerate() {
            for second in &self.sides[index + 1..] {
                let [longer, shorter] = if second.count > first.count { [second, first] } else { [first, second] };
                let positions = [longer.position, shorter.position];
                streams.push(Box::new(fills_of(longer, shorter).map(move |two| {
                    let mut fills = vec![Fill::RANDOM; input_count];
                    for (position, fill) in positions.into_iter().zip(two) {
                        fills[position] = fill;
                    }
                    Recipe { corner: Corner::Pairs, fills }
                })));
            }
        }
        in_turns(streams.into_iter().map(|stream| (stream, 1)).collect())
    }
}

impl Side {
    fn all_values(&self) -> Vec<u64> {
        [self.edges.given.clone(), self.edges.first_tiers(TIERS), self.edges.unpaired.clone()].concat()
    }

    /// The pairs of these blocks of tiers. A block is walked along its diagonals, so that both values keep changing.
    fn pairs_with(&self, other: &Self, blocks: &'static [[usize; 2]]) -> impl Iterator<Item = [u64; 2]> + use<> {
        let own_tiers = self.edges.tiers.clone();
        let other_tiers = other.edges.tiers.clone();
        blocks.iter().flat_map(move |&[own_tier, other_tier]| {
            let own = own_tiers[own_tier].clone();
            let other = other_tiers[other_tier].clone();
            (0..own.len() * other.len()).map(move |index| {
                let column = index % own.len();
                let diagonal = index / own.len();
                [own[column], other[(column + diagonal) % other.len()]]
            })
        })
    }

    /// The scalar's likeliest values meet all of the array's values first.
    fn with_scalar(&self, scalar: &Self) -> Box<dyn Iterator<Item = [Fill; 2]>> {
        let pages: Vec<Vec<u64>> = self.edges.first_tiers(TIERS).chunks(self.count).map(Vec::from).collect();
        let tiers = &scalar.edges.tiers;
        let groups = [tiers[..FIRST_SHUFFLED_TIER].concat(), tiers[FIRST_SHUFFLED_TIER..].concat()];
        Box::new(groups.into_iter().flat_map(move |values| {
            let pages = pages.clone();
            (0..pages.len() * values.len()).map(move |index| {
                [Fill::Listed(pages[index / values.len()].clone()), Fill::All(values[index % values.len()])]
            })
        }))
    }

    fn neighbouring_pairs(&self) -> RecipeStream {
        let pages = chunks(self.pairs_with(self, &TIER_ORDER), self.count / 2);
        Box::new(pages.map(|pairs| Recipe { corner: Corner::Pairs, fills: vec![Fill::Listed(pairs.concat())] }))
    }
}

/// Cuts `items` into lists of `size`. There are no lists if that is 0.
fn chunks<T>(mut items: impl Iterator<Item = T>, size: usize) -> impl Iterator<Item = Vec<T>> {
    iter::from_fn(move || {
        let chunk: Vec<T> = items.by_ref().take(size).collect();
        (!chunk.is_empty()).then_some(chunk)
    })
}

/// Takes so many recipes from each stream in turn, until all streams have ended.
pub fn in_turns(mut streams: Vec<(RecipeStream, usize)>) -> RecipeStream {
    let mut next = 0;
    let turns = iter::from_fn(move || {
        if streams.is_empty() {
            return None;
        }
        next %= streams.len();
        let (stream, count) = &mut streams[next];
        let turn: Vec<Recipe> = stream.take(*count).collect();
        if turn.len() < *count {
            drop(streams.remove(next));
        } else {
            next += 1;
        }
        Some(turn)
    });
    Box::new(turns.flatten())
}
