//! Sources that behave as an archive: a program takes only the objects that it needs.
//!
//! Members are chosen here and not by the linker, so that a large library is compiled only as far as it is used,
//! and so that the file behind each function is known.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use regex::bytes::Regex;

use super::Toolchain;
use super::compile::{Compiled, Compiler, Flags, Object};
use crate::base::{Finding, text};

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

    /// Whether the source seems to define a function, and not only to declare or mention it.
    fn has_body_of(&self, member: usize, function: &str) -> bool {
        let head = Regex::new(&format!(r"(?-u)\b{}\s*\([^;{{}}]*\)\s*\{{", regex::escape(function)));
        head.is_ok_and(|head| head.is_match(&fs::read(&self.files[member]).unwrap_or_default()))
    }
}

/// The words outside all braces and comments.
fn outer_names(mut code: &str) -> HashSet<&str> {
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

#[derive(Default)]
struct Members {
    done: HashMap<usize, Compiled>,
    /// The members that define each symbol, and whether weakly.
    definers: HashMap<String, Vec<(bool, usize)>>,
}

pub struct Pool {
    index: Arc<Index>,
    flags: Flags,
    members: Mutex<Members>,
}

impl Pool {
    pub fn new(index: Arc<Index>, flags: Flags) -> Self {
        Self { index, flags, members: Mutex::default() }
    }

    pub fn prebuilt(objects: Vec<Arc<Object>>) -> Self {
        let pool = Self::new(Arc::new(Index::new(Vec::new())), Flags::default());
        objects.into_iter().enumerate().for_each(|(member, object)| pool.add(member, Ok(object)));
        pool
    }

    pub fn len(&self) -> usize {
        self.index.files.len()
    }

    fn members(&self) -> std::sync::MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, member: usize, compiled: Compiled) {
        let mut members = self.members();
        if let (None, Ok(object)) = (members.done.insert(member, compiled.clone()), compiled) {
            let strong = object.symbols.strong.iter().map(|symbol| (symbol, false));
            for (symbol, is_weak) in strong.chain(object.symbols.weak.iter().map(|symbol| (symbol, true))) {
                let definers = members.definers.entry(symbol.clone()).or_default();
                definers.push((is_weak, member));
                definers.sort_unstable();
            }
        }
    }

    /// Compiles the sources that might define `symbols`, or with `None` all of them.
    pub fn prepare(&self, compiler: &Compiler, toolchain: &Toolchain, symbols: Option<&[&str]>) {
        if self.members().done.len() >= self.len() {
            return;
        }
        let mut wanted: Vec<usize> = match symbols {
            Some(symbols) => symbols.iter().flat_map(|symbol| self.index.candidates(symbol)).copied().collect(),
            None => (0..self.len()).collect(),
        };
        wanted.retain(|member| !self.members().done.contains_key(member));
        wanted.into_par_iter().with_max_len(1).for_each(|member| {
            self.add(member, compiler.compile(toolchain, &self.index.files[member], &self.flags));
        });
    }

    /// Every strong definition of `symbol` so far, or else its first weak one.
    pub fn definers(&self, symbol: &str) -> Vec<Arc<Object>> {
        let members = self.members();
        let all = members.definers.get(symbol).map_or(&[][..], Vec::as_slice).iter().enumerate();
        let chosen = all.filter(|(position, (is_weak, _))| *position == 0 || !is_weak);
        chosen.filter_map(|(_, (_, member))| members.done[member].clone().ok()).collect()
    }

    /// What the sources that have been compiled define.
    pub fn symbols(&self) -> Vec<String> {
        self.members().definers.keys().cloned().collect()
    }

    /// The likeliest source that did not compile, of those that might define `symbol`, or with `None` of all.
    pub fn broken(&self, symbol: Option<&str>) -> Option<Arc<Finding>> {
        let members = self.members();
        let failed = members.done.iter().filter_map(|(member, compiled)| Some((member, compiled.as_ref().err()?)));
        let suspects =
            failed.filter(|(member, _)| symbol.is_none_or(|symbol| self.index.candidates(symbol).contains(member)));
        let rank = |member: usize| (symbol.is_some_and(|symbol| !self.index.has_body_of(member, symbol)), member);
        suspects.min_by_key(|(member, _)| rank(**member)).map(|(_, finding)| finding.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_outside_bodies_and_comments_count() {
        let names = outer_names(
            "/* a { */ int b(void) {\n#if X\n if (c) {\n#else\n if (d) {\n#endif\n }\n}\n// e\nint f = 1 / 2;",
        );
        let known = ["a", "b", "c", "d", "e", "f"].map(|name| names.contains(name));
        assert_eq!(known, [false, true, false, false, false, true]);
    }
}
