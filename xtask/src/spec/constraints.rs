//! What an argument's random values must satisfy, beyond a fixed range. The stage `stimulus` makes them do so.

use super::{Element, Number};

/// The constraints hold in every run, whether the values come from the seed, from a corner or from a search.
#[derive(Debug, Clone)]
pub struct Constraints {
    pub properties: Vec<Property>,
    /// The least and the greatest value.
    pub ends: [End; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Property {
    Sorted,
    Descending,
    NonZero,
    Distinct,
    Permutation,
    Symmetric,
    UpperTriangular,
    LowerTriangular,
    WellConditioned,
    PositiveDefinite,
}

/// One end of a range. It may move in step with the value of a random scalar.
#[derive(Debug, Clone, Copy)]
pub struct End {
    /// The end where the scalar is 0.
    pub constant: Number,
    /// The scalar's index among the arguments, and the factor of its value.
    pub term: Option<(usize, Number)>,
}

impl Property {
    /// The properties by name, in the order of the variants.
    pub const NAMED: &[(&str, Self)] = &[
        ("sorted", Self::Sorted),
        ("descending", Self::Descending),
        ("non_zero", Self::NonZero),
        ("distinct", Self::Distinct),
        ("permutation", Self::Permutation),
        ("symmetric", Self::Symmetric),
        ("upper_triangular", Self::UpperTriangular),
        ("lower_triangular", Self::LowerTriangular),
        ("well_conditioned", Self::WellConditioned),
        ("positive_definite", Self::PositiveDefinite),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Whether the property is one of a square matrix.
    pub fn is_of_matrix(self) -> bool {
        !matches!(self, Self::Sorted | Self::Descending | Self::NonZero | Self::Distinct | Self::Permutation)
    }

    /// Whether values can be given both properties.
    pub fn goes_with(self, other: Self) -> bool {
        let are = |one: Self, another: Self| [self, other] == [one, another] || [other, self] == [one, another];
        let are_opposites = are(Self::Sorted, Self::Descending) || are(Self::Permutation, Self::NonZero);
        self.is_of_matrix() == other.is_of_matrix() && !are_opposites
    }
}

impl End {
    pub fn fixed(constant: Number) -> Self {
        Self { constant, term: None }
    }

    /// The end, given the value of each scalar that it may depend on.
    pub fn at(self, value_of: impl FnOnce(usize) -> Number) -> Number {
        let Some((arg, factor)) = self.term else { return self.constant };
        match (self.constant, factor, value_of(arg)) {
            (Number::Integer(constant), Number::Integer(factor), Number::Integer(value)) => {
                Number::Integer(constant.saturating_add(factor.saturating_mul(value)))
            }
            (constant, factor, value) => Number::Float(constant.to_f64() + factor.to_f64() * value.to_f64()),
        }
    }
}

impl Constraints {
    pub fn has(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// The ranks of the least and the greatest value, given the value of each scalar.
    pub fn ranks(&self, element: Element, value_of: impl Fn(usize) -> Number) -> [i128; 2] {
        self.ends.map(|end| element.rank_of(end.at(&value_of)))
    }

    /// The words that say what has been done to made-up values, such as `made sorted and distinct`.
    pub fn words(&self) -> String {
        if self.properties.is_empty() {
            return "moved into its range".to_owned();
        }
        let names: Vec<&str> = self.properties.iter().map(|property| property.name()).collect();
        format!("made {}", names.join(" and "))
    }
}
