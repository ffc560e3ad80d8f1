//! Finds the headers that C code asks about with `__has_include`, which no dependency file lists.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

/// The headers that one file asks about.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Asked {
    names: Vec<PathBuf>,
    /// Whether a macro supplies one of the names, so that the text does not tell that name.
    has_unknown: bool,
}

pub fn asked_about(file: &Path) -> Asked {
    let mut asked = asked_in(&std::fs::read(file).unwrap_or_default());
    // The system's headers wrap `__has_include` in macros, to ask about each other.
    asked.has_unknown &= !file.starts_with("/usr");
    asked
}

/// The names that several files ask about, or `None` if any of them is unknown.
pub fn all_names(files: impl Iterator<Item = Asked>) -> Option<Vec<PathBuf>> {
    let mut names = Vec::new();
    for asked in files {
        if asked.has_unknown {
            return None;
        }
        names.extend(asked.names);
    }
    Some(names)
}

fn asked_in(code: &[u8]) -> Asked {
    static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(defined?\s+)?__has_include(?:_next)?\s*\(\s*(?:["<]([^">\n]*)[">])?"#)
            .expect("the pattern is valid")
    });
    let mut asked = Asked::default();
    for question in QUESTION.captures_iter(code) {
        let is_fallback_definition = question.get(1).is_some();
        match question.get(2) {
            Some(name) => asked.names.push(String::from_utf8_lossy(name.as_bytes()).into_owned().into()),
            None => asked.has_unknown |= !is_fallback_definition,
        }
    }
    asked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_known_where_the_text_names_it() {
        let asked = asked_in(b"#define __has_include(x) 0\n#if __has_include ( <a/b.h>) || __has_include(\"c.h\")");
        assert_eq!(asked, Asked { names: vec!["a/b.h".into(), "c.h".into()], has_unknown: false });
        assert!(asked_in(b"#if __has_include(NAME)").has_unknown);
    }
}
