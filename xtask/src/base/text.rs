//! Small helpers for messages.

use std::fmt::{Display, Write};

pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let mut joined = String::new();
    for (index, item) in items.into_iter().enumerate() {
        let _ = write!(joined, "{}{item}", if index == 0 { "" } else { separator });
    }
    joined
}

/// "1 case", "2 cases"
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Spells out what a terminal would obey and XML forbids. Newlines and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let _ = match c {
            '\n' | '\t' => shown.write_char(c),
            '\u{fffe}' | '\u{ffff}' => write!(shown, "{}", c.escape_unicode()),
            _ if c.is_control() => write!(shown, "\\x{:02x}", u32::from(c)),
            _ => shown.write_char(c),
        };
    }
    shown
}

/// The first `limit` lines, and how many more there were.
pub fn head(text: &str, limit: usize) -> String {
    let shown = join(text.lines().take(limit), "\n");
    match text.lines().count().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown}\n... and {}", count(more, "more line")),
    }
}

/// The last `limit` lines.
pub fn tail(text: &str, limit: usize) -> String {
    join(text.lines().skip(text.lines().count().saturating_sub(limit)), "\n")
}

pub fn indent(text: &str, spaces: usize) -> String {
    join(text.lines().map(|line| format!("{:spaces$}{line}", "")), "\n")
}

/// Right-aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| join(row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}")), "  ");
    join(rows.iter().map(line), "\n")
}

pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_word_char)
}

/// Where `word` first stands with no letter, digit or underscore beside it.
pub fn find_word(text: &str, word: &str) -> Option<usize> {
    text.match_indices(word)
        .map(|(at, _)| at)
        .find(|&at| !text[..at].ends_with(is_word_char) && !text[at + word.len()..].starts_with(is_word_char))
}

/// One word for a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| is_word_char(c) || "-+=/.,:@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The inside of a C string literal. Octal, because a hex escape would swallow the digits after it.
pub fn c_escaped(text: &str) -> String {
    let plain = |byte: u8| (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
    join(text.bytes().map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") }), "")
}

/// For what goes wrong where no caller can be told, or none need stop.
pub fn warn(message: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "warning: {}", printable(message));
}

/// Without a terminal's colour codes, which some tools print even to a pipe.
pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or("");
    let rest = pieces.map(|piece| {
        piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m').unwrap_or(piece)
    });
    [first].into_iter().chain(rest).collect()
}

/// Addresses, sizes and times differ between things that are otherwise alike.
pub fn without_numbers(text: &str) -> String {
    let is_number = |word: &&str| word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    text.split([' ', '\n', '[']).filter(|word| !is_number(word)).map(|word| word.trim_end_matches([',', 's'])).collect()
}
