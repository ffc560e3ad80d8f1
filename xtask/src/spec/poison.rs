//! What a kernel finds in the registers that carry no argument.

/// A kernel must not depend on what it was not given, so its result must be the same under each poison.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Poison {
    /// A huge positive number, both as an integer and as a float. It is no address.
    #[default]
    Positive,
    /// A huge negative number. A minimum that starts from a stale register passes under the positive poison.
    Negative,
    /// A NaN, which not even a product with zero hides.
    Nan,
}

impl Poison {
    /// The names are those of the corners that choose the poison.
    pub const NAMED: &[(&str, Self)] = &[("usual", Self::Positive), ("junk", Self::Negative), ("nan", Self::Nan)];

    /// The bits of a 32-bit register. A double has them in both of its words, and is then of the same kind.
    pub fn word(self) -> u32 {
        match self {
            Self::Positive => 0x5ca1_ab1e,
            Self::Negative => 0xdca1_ab1e,
            Self::Nan => 0x7ffa_ab1e,
        }
    }
}
