//! Reads from a name what a number or an array may be for. A hint only says where measuring starts.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    None,
    Size,
    /// A size that is usually 1, such as a stride.
    Step,
    /// A size that is usually 0.
    Padding,
    Flag,
    /// A number of bits.
    Shift,
    /// A fixed-point factor from 0.5 up to 1.
    Multiplier,
    /// The two ends of an interval that results are clamped to.
    Low,
    High,
    Cores,
    /// An array that holds no result.
    Scratch,
}

/// The hints that any word of a name gives. An earlier hint wins.
const BY_ANY_WORD: &[(Hint, &[&str])] = &[
    (Hint::Flag, &["flag", "is", "use", "enable", "inverse", "adj", "transpose", "transposed", "major"]),
    (Hint::Shift, &["shift", "shifts", "frac", "fraction", "deci", "precision"]),
    (Hint::Multiplier, &["mult", "multiplier"]),
    (Hint::Step, &["stride", "dilation", "inc", "incx", "incy", "step"]),
    (Hint::Padding, &["pad", "padding"]),
    (Hint::Cores, &["pe", "npe", "cores", "ncores"]),
    (
        Hint::Size,
        &["size", "len", "length", "count", "num", "nb", "n", "dim", "dims", "rows", "cols", "ch", "width", "height"],
    ),
];

const WORDS_OF_SCRATCH: &[&str] =
    &["scratch", "tmp", "temp", "buf", "buffer", "work", "workspace", "state", "delay", "history"];

/// The words of a name in lower case, so `pSrcA_len2` has `p`, `src`, `a` and `len`.
pub fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if !letter.is_ascii_alphabetic() || (letter.is_ascii_uppercase() && follows_lower_case) {
            words.push(String::new());
        }
        follows_lower_case = letter.is_ascii_lowercase();
        if let Some(word) = words.last_mut().filter(|_| letter.is_ascii_alphabetic()) {
            word.push(letter.to_ascii_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

pub fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

impl Hint {
    /// `path` is a name such as `params.stride.w`. A field of one letter takes its hint from its struct's name.
    pub fn of_number(path: &str) -> Self {
        let mut parts = path.rsplit('.');
        let own = parts.next().unwrap_or(path);
        let name = parts.next().filter(|_| own.len() == 1).unwrap_or(own);
        let words = words(name);
        match words.last().map(String::as_str) {
            Some("min" | "low" | "lo") => return Self::Low,
            Some("max" | "high" | "hi") => return Self::High,
            Some("value" | "val") => return Self::None,
            // A factor for the number of channels is a size.
            Some("mult") if words[0] == "ch" => return Self::Step,
            _ => {}
        }
        BY_ANY_WORD.iter().find(|(_, known)| has_word(name, known)).map_or(Self::None, |(hint, _)| *hint)
    }

    pub fn of_array(path: &str) -> Self {
        let own = path.rsplit('.').next().unwrap_or(path);
        match Self::of_number(own) {
            hint @ (Self::Shift | Self::Multiplier) => hint,
            _ if has_word(own, WORDS_OF_SCRATCH) => Self::Scratch,
            _ => Self::None,
        }
    }
}
