//! Guesses from the text of sources what they define, for those that have not been compiled or do not compile.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use regex::Regex;

use crate::base::text;

/// Which sources might define a name, judged from their text.
pub struct Index {
    pub files: Vec<PathBuf>,
    names: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Index {
    pub fn new(files: Vec<PathBuf>) -> Self {
        Self { files, names: OnceLock::new() }
    }

    pub fn candidates(&self, symbol: &str) -> &[usize] {
        let names = self.names.get_or_init(|| {
            let mut names: HashMap<String, Vec<usize>> = HashMap::new();
            for (index, file) in self.files.iter().enumerate() {
                for name in outer_names(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default())) {
                    names.entry(name.to_owned()).or_default().push(index);
                }
            }
            names
        });
        names.get(symbol).map_or(&[], Vec::as_slice)
    }

    pub fn is_assembly(&self, member: usize) -> bool {
        self.files[member].extension().is_some_and(|kind| kind.eq_ignore_ascii_case("s"))
    }

    /// How the source seems to define `symbol`. A source that only declares or uses it gives `None`.
    pub fn definition(&self, member: usize, symbol: &str) -> Option<Linkage> {
        if !self.candidates(symbol).contains(&member) {
            return None;
        }
        let bytes = fs::read(&self.files[member]).unwrap_or_default();
        self.definition_in(member, &String::from_utf8_lossy(&bytes), symbol)
    }

    /// The same as [`Self::definition`], for `code` in place of the source's text.
    pub fn definition_in(&self, member: usize, code: &str, symbol: &str) -> Option<Linkage> {
        if self.is_assembly(member) { definition_in_assembly(code, symbol) } else { definition_in_c(code, symbol) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Global,
    Static,
}

/// A label, or the argument of a macro that opens a function.
fn definition_in_assembly(code: &str, symbol: &str) -> Option<Linkage> {
    let name = regex::escape(symbol);
    let opening =
        Regex::new(&format!(r"(?m)(^|;)\s*({name}\s*:|\w+\s*\(\s*{name}\s*[,)])|\.globa?l\s+{name}\b")).ok()?;
    opening.is_match(code).then_some(Linkage::Global)
}

/// A function with its body, or a variable with its value.
fn definition_in_c(code: &str, symbol: &str) -> Option<Linkage> {
    let name = regex::escape(symbol);
    let comments = r"(?:\s|/\*(?s:.*?)\*/|//[^\n]*\n)*";
    let head =
        format!(r"\w[\s*]+{name}\s*(?:\((?:[^;{{}}()]|\([^;{{}}()]*\))*\){comments}\{{|(?:\[[^\]]*\]\s*)*=[^=])");
    let found = Regex::new(&head).ok()?.find(code)?;
    let specifiers = code[..code.ceil_char_boundary(found.start() + 1)].rsplit([';', '}', '/']).next().unwrap_or("");
    Some(if text::find_word(specifiers, "static").is_some() { Linkage::Static } else { Linkage::Global })
}

/// The words outside all braces and comments.
pub fn outer_names(mut code: &str) -> HashSet<&str> {
    let (mut names, mut depth) = (HashSet::new(), 0usize);
    while !code.is_empty() {
        let (plain, rest) = code.split_at(code.find(['{', '}', '/']).unwrap_or(code.len()));
        if depth == 0 {
            names.extend(plain.split(|c| !text::is_word_char(c)).filter(|word| !word.is_empty()));
        }
        let after = |end: &str| rest[2..].split_once(end).map_or("", |(_, after)| after);
        code = match rest.as_bytes() {
            [b'/', b'*', ..] => after("*/"),
            [b'/', b'/', ..] => after("\n"),
            [first, ..] => {
                // A brace at the start of a line ends a function, even where `#if` has unbalanced them.
                let closes_all = *first == b'}' && plain.ends_with('\n');
                depth = if closes_all {
                    0
                } else {
                    (depth + usize::from(*first == b'{')).saturating_sub(usize::from(*first == b'}'))
                };
                &rest[1..]
            }
            [] => "",
        };
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_told_from_a_declaration_and_a_use() {
        for (code, expected) in [
            ("int *k(int (*f)(int)) /* why */\n{ return 0; }", Some(Linkage::Global)),
            ("int x;\nstatic inline int\nk(void) { return 0; }", Some(Linkage::Static)),
            ("static int x; const short k[2][3] = {0};", Some(Linkage::Global)),
            ("extern int k(int);\nint f(void) { if (k(1)) { return k(2); } }", None),
        ] {
            assert_eq!(definition_in_c(code, "k"), expected, "{code}");
        }
        assert_eq!(definition_in_assembly("f: call k\n", "k"), None);
        assert_eq!(definition_in_assembly("ENTRY(k)\n ret", "k"), Some(Linkage::Global));
    }

    #[test]
    fn only_names_outside_bodies_and_comments_count() {
        let names = outer_names(
            "/* a { */ int b(void) {\n#if X\n if (c) {\n#else\n if (d) {\n#endif\n }\n}\n// e\nint f = 1 / 2;",
        );
        let known = ["a", "b", "c", "d", "e", "f"].map(|name| names.contains(name));
        assert_eq!(known, [false, true, false, false, false, true]);
    }
}
