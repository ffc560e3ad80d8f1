//! These small helpers shape text for messages, shells and C.

use std::fmt::{Display, Write};
use std::sync::LazyLock;

use regex::Regex;

pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let mut joined = String::new();
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            joined.push_str(separator);
        }
        let _ = write!(joined, "{item}");
    }
    joined
}

/// The first `limit` items in brackets, with dots for the rest, such as `[1, 2, ...]`.
pub fn short_list(mut items: impl Iterator<Item = impl Display>, limit: usize) -> String {
    let shown = join(items.by_ref().take(limit), ", ");
    let more = if items.next().is_some() { ", ..." } else { "" };
    format!("[{shown}{more}]")
}

/// A number with its noun, such as "1 case" or "2 cases".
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
    let skipped = text.lines().count().saturating_sub(limit);
    join(text.lines().skip(skipped), "\n")
}

pub fn indent(text: &str, spaces: usize) -> String {
    join(text.lines().map(|line| format!("{:spaces$}{line}", "")), "\n")
}

/// A line of source with single spaces between its words, and with dots for what exceeds `limit` characters.
pub fn one_line(line: &str, limit: usize) -> String {
    let words = join(line.split_whitespace(), " ");
    match words.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &words[..end]),
        None => words,
    }
}

/// Lays `rows` out like [`table`], but with the first column aligned on the left.
pub fn table_with_labels(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
    let padded = |row: &Vec<String>| [&[format!("{:width$}", row[0])], &row[1..]].concat();
    join(table(&Vec::from_iter(rows.iter().map(padded))).lines().map(str::trim_end), "\n")
}

/// Lays `rows` out in right-aligned columns.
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

/// Quotes `word` for a POSIX shell, where that is needed.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| is_word_char(c) || "-+=/.,:@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The inside of a C string literal. The escapes are octal, because a hex escape would swallow the digits after it.
pub fn c_escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for byte in text.bytes() {
        let is_plain = (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
        if is_plain {
            escaped.push(char::from(byte));
        } else {
            let _ = write!(escaped, "\\{byte:03o}");
        }
    }
    escaped
}

/// Undoes the octal escapes of [`c_escaped`].
pub fn without_octal_escapes(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_at_checked(3).and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 8).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend([b'\\'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Prints a warning about something that goes wrong where no caller can be told, or no caller need stop.
pub fn warn(message: &str) {
    super::output::note(format_args!("warning: {}", printable(message)));
}

/// Removes a terminal's colour codes, which some tools print even to a pipe.
pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain.push_str(after_numbers.strip_prefix('m').unwrap_or(piece));
    }
    plain
}

/// Reduces a message to a key for grouping. Addresses, sizes and times differ between messages that are otherwise
/// alike.
pub fn without_numbers(text: &str) -> String {
    let is_number = |word: &&str| word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    let words = text.split([' ', '\n', '[']).filter(|word| !is_number(word));
    words.map(|word| word.trim_end_matches([',', 's'])).collect()
}

/// C code with a space in place of each comment.
pub fn without_c_comments(code: &str) -> String {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)/\*.*?\*/|//[^\n]*").expect("the pattern is constant"));
    COMMENT.replace_all(code, " ").into_owned()
}
