//! Guesses from its text what a source defines, where the source has not been compiled or does not compile.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use regex::Regex;

use crate::base::text;

/// A list of sources, which knows which of them might define a name. A member is a position in the list.
pub struct Index {
    pub files: Vec<PathBuf>,
    /// The members that mention each name outside all braces.
    members_by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Index {
    pub fn new(files: Vec<PathBuf>) -> Self {
        Self { files, members_by_name: OnceLock::new() }
    }

    fn text(&self, member: usize) -> String {
        String::from_utf8_lossy(&fs::read(&self.files[member]).unwrap_or_default()).into_owned()
    }

    /// The members that might define `symbol`. The first call reads all the sources.
    pub fn candidates(&self, symbol: &str) -> &[usize] {
        let members_by_name = self.members_by_name.get_or_init(|| self.read_names());
        members_by_name.get(symbol).map_or(&[], Vec::as_slice)
    }

    /// All the members, in the order of how much they have of a name that a macro has pasted together. A member has the
    /// parts of the name that it mentions outside all braces, and those in the name of its file.
    pub fn likeliest_for_pasted_name(&self, symbol: &str) -> Vec<usize> {
        let stems: Vec<_> =
            self.files.iter().map(|file| file.file_stem().unwrap_or_default().to_string_lossy()).collect();
        let mut covered = vec![vec![false; symbol.len()]; self.files.len()];
        let mut longest = vec![0; self.files.len()];
        let edges: Vec<usize> = (0..=symbol.len()).filter(|&at| is_edge_of_part(symbol.as_bytes(), at)).collect();
        for (position, &start) in edges.iter().enumerate() {
            for &end in &edges[position + 1..] {
                let part = &symbol[start..end];
                let by_file_name = (0..stems.len()).filter(|&member| stems[member] == part);
                for member in self.candidates(part).iter().copied().chain(by_file_name) {
                    covered[member][start..end].fill(true);
                    longest[member] = part.len().max(longest[member]);
                }
            }
        }
        let letters =
            |member: usize| symbol.bytes().zip(&covered[member]).filter(|(byte, has)| **has && *byte != b'_').count();
        let mut members: Vec<usize> = (0..self.files.len()).collect();
        members.sort_by_cached_key(|&member| Reverse((letters(member), longest[member])));
        members
    }

    fn read_names(&self) -> HashMap<String, Vec<usize>> {
        let mut members_by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for member in 0..self.files.len() {
            for name in outer_names(&self.text(member)) {
                members_by_name.entry(name.to_owned()).or_default().push(member);
            }
        }
        members_by_name
    }

    pub fn is_assembly(&self, member: usize) -> bool {
        self.files[member].extension().is_some_and(|kind| kind.eq_ignore_ascii_case("s"))
    }

    /// How the source seems to define `symbol`. A source that only declares or uses it gives `None`.
    pub fn definition(&self, member: usize, symbol: &str) -> Option<Linkage> {
        if !self.candidates(symbol).contains(&member) {
            return None;
        }
        self.definition_in(member, &self.text(member), symbol)
    }

    /// Does the same as [`Self::definition`], for `code` in place of the source's text.
    pub fn definition_in(&self, member: usize, code: &str, symbol: &str) -> Option<Linkage> {
        if self.is_assembly(member) { definition_in_assembly(code, symbol) } else { definition_in_c(code, symbol) }
    }
}

/// Whether a macro is likely to have joined two parts of `name` at this place.
fn is_edge_of_part(name: &[u8], at: usize) -> bool {
    let (Some(before), Some(after)) = (name[..at].last(), name.get(at)) else { return true };
    let is_case_edge = before.is_ascii_lowercase() && after.is_ascii_uppercase();
    let is_edge = [before, after].contains(&&b'_') || before.is_ascii_digit() != after.is_ascii_digit() || is_case_edge;
    is_edge && before.is_ascii() && after.is_ascii()
}

/// Whether other sources can use a definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Global,
    Static,
}

/// Looks for a label, or for the argument of a macro that opens a function.
fn definition_in_assembly(code: &str, symbol: &str) -> Option<Linkage> {
    let name = regex::escape(symbol);
    let opening =
        Regex::new(&format!(r"(?m)(^|;)\s*({name}\s*:|\w+\s*\(\s*{name}\s*[,)])|\.globa?l\s+{name}\b")).ok()?;
    opening.is_match(code).then_some(Linkage::Global)
}

/// Looks for a function with its body, or for a variable with its value.
fn definition_in_c(code: &str, symbol: &str) -> Option<Linkage> {
    let name = regex::escape(symbol);
    let comments = r"(?:\s|/\*(?s:.*?)\*/|//[^\n]*\n)*";
    let parameters = r"\((?:[^;{}()]|\([^;{}()]*\))*\)";
    let function = format!(r"{parameters}{comments}\{{");
    let variable = r"(?:\[[^\]]*\]\s*)*=[^=]";
    let found = Regex::new(&format!(r"\w[\s*]+{name}\s*(?:{function}|{variable})")).ok()?.find(code)?;
    // The match starts at the last letter of the word before the name.
    let before_name = &code[..code.ceil_char_boundary(found.start() + 1)];
    let specifiers = before_name.rsplit([';', '}', '/']).next().unwrap_or("");
    Some(if text::find_word(specifiers, "static").is_some() { Linkage::Static } else { Linkage::Global })
}

/// The words outside all braces and comments.
pub fn outer_names(mut code: &str) -> HashSet<&str> {
    let mut names = HashSet::new();
    let mut depth: usize = 0;
    while !code.is_empty() {
        let (plain, rest) = code.split_at(code.find(['{', '}', '/']).unwrap_or(code.len()));
        if depth == 0 {
            names.extend(plain.split(|c| !text::is_word_char(c)).filter(|word| !word.is_empty()));
        }
        if let Some(comment) = rest.strip_prefix("/*") {
            code = text_after(comment, "*/");
        } else if let Some(comment) = rest.strip_prefix("//") {
            code = text_after(comment, "\n");
        } else {
            match rest.chars().next() {
                Some('{') => depth += 1,
                // A brace at the start of a line ends a function, even where `#if` has unbalanced the braces.
                Some('}') if plain.ends_with('\n') => depth = 0,
                Some('}') => depth = depth.saturating_sub(1),
                _ => {}
            }
            code = rest.get(1..).unwrap_or("");
        }
    }
    names
}

fn text_after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, after)| after)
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
