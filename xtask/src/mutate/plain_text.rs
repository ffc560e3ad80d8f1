//! Brings a C file into the form that the parser reads best, with every byte where it was.
//!
//! The parser knows no preprocessor. So comments and the joints of continued lines become spaces, pasted names become
//! one name, and each `#define` is taken out, to be parsed by itself.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A comment, a joint, or a literal. A literal matches only so that nothing within it does.
static COMMENT_OR_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s-u)/\*.*?\*/|//(?:\\\r?\n|[^\n])*|\\[ \t]*\r?\n|"(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#)
});
static DEFINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m-u)^[ \t]*#[ \t]*define[ \t]+(\w+)(\([^)\n]*\))?(.*)"));
/// A line such as `DEFINE_ADD(i8)`. With no semicolon, the parser would take it for a part of the next function.
static EXPANSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m-u)^[A-Z_][A-Z0-9_]*\(.*\)\s*$"));
static PASTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[ \t]*##[ \t]*"));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b[A-Za-z_]\w*"));

/// A file without its macros. The text is ASCII.
pub struct PlainText {
    pub text: Vec<u8>,
    pub macros: Vec<Define>,
}

pub struct Define {
    pub name: String,
    /// A macro that stands for an object has no list of parameters.
    pub parameters: Option<Vec<String>>,
    /// Where the body lies in the file.
    pub range: Range<usize>,
    pub body: Vec<u8>,
}

impl PlainText {
    pub fn of(original: &[u8]) -> Self {
        let mut text: Vec<u8> = original.iter().map(|&byte| if byte.is_ascii() { byte } else { b'_' }).collect();
        if original.starts_with(BYTE_ORDER_MARK) {
            text[..BYTE_ORDER_MARK.len()].fill(b' ');
        }
        for found in COMMENT_OR_LITERAL.find_iter(original) {
            let is_literal = matches!(original[found.start()], b'"' | b'\'');
            if is_literal {
                text[found.start() + 1..found.end() - 1].fill(b'0');
            } else {
                text[found.range()].fill(b' ');
            }
        }

        let with_macros = text.clone();
        let mut macros = Vec::new();
        for define in DEFINE.captures_iter(&with_macros) {
            let (Some(whole), Some(body)) = (define.get(0), define.get(3)) else { continue };
            text[whole.range()].fill(b' ');
            let parameters =
                define.get(2).map(|list| names(list.as_bytes()).map(|name| string(&list.as_bytes()[name])).collect());
            macros.push(Define {
                name: string(&define[1]),
                parameters,
                range: body.range(),
                body: without_pastes(body.as_bytes()),
            });
        }
        Self { text, macros }
    }

    /// The text without the lines that expand a macro into definitions.
    pub fn without_expansions(&self) -> Vec<u8> {
        let mut text = self.text.clone();
        for found in EXPANSION.find_iter(&self.text) {
            let starts_a_body = self.text[found.end()..].trim_ascii_start().starts_with(b"{");
            if !starts_a_body {
                text[found.range()].fill(b' ');
            }
        }
        text
    }
}

fn without_pastes(body: &[u8]) -> Vec<u8> {
    let mut plain: Vec<u8> = body.iter().map(|&byte| if byte == b'#' { b' ' } else { byte }).collect();
    for paste in PASTE.find_iter(body) {
        plain[paste.range()].fill(b'_');
    }
    plain
}

/// Where the names lie in a plain text.
pub fn names(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    NAME.find_iter(text).map(|name| name.range())
}

pub fn string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
