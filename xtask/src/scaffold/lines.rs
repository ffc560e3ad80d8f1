//! The lines of a drafted testset, as templates/testset.toml.jinja takes them.

use serde::Serialize;

/// The comment that marks a line as a guess.
pub const REVIEW: &str = "review";

/// A list is written on one line up to this many bytes.
const LONGEST_LIST: usize = 100;

#[derive(Serialize)]
pub struct Line {
    key: String,
    /// The value, written in TOML.
    value: String,
    comment: String,
}

impl Line {
    /// `value` is already written in TOML.
    pub fn new(key: &str, value: impl Into<String>) -> Self {
        Self { key: key.to_owned(), value: value.into(), comment: String::new() }
    }

    /// A line whose value is a string.
    pub fn text(key: &str, text: &str) -> Self {
        Self::new(key, quoted(text))
    }

    pub fn comment(self, comment: &str) -> Self {
        Self { comment: comment.to_owned(), ..self }
    }
}

/// Writes a string in TOML.
pub fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// Writes a list of strings in TOML. A long list has a line for each item.
pub fn toml_list(items: &[String]) -> String {
    let on_one_line = items.iter().collect::<toml_edit::Array>().to_string();
    if on_one_line.len() <= LONGEST_LIST {
        return on_one_line;
    }
    format!("[\n{}]", items.iter().map(|item| format!("    {},\n", quoted(item))).collect::<String>())
}
