//! Writes strings and lists as the drafted files have them.

/// A list is written on one line up to this many bytes.
const LONGEST_LIST: usize = 100;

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
