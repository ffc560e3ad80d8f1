//! A [`Diagnostic`] is an error that can point into a user's file. It is shown with the line and a caret below it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{files, text};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The text of a user's file, which errors quote.
#[derive(Debug)]
pub struct SourceFile {
    /// The file's name as messages show it.
    pub name: String,
    /// The folder that the paths in the file are relative to.
    pub folder: PathBuf,
    pub text: String,
}

impl SourceFile {
    /// Reads `path`, and names it relative to `root`.
    pub fn read(path: &Path, root: &Path) -> Result<Arc<Self>> {
        let name = files::relative(path, root);
        let folder = path.parent().unwrap_or(root).to_owned();
        match files::read_text(path) {
            Ok(text) => Ok(Arc::new(Self { name, folder, text })),
            Err(error) => {
                let message = format!("cannot read {name}: {error}");
                let empty = Arc::new(Self { name, folder, text: String::new() });
                Err(empty.at(0..0).error(message))
            }
        }
    }

    /// The text of a line, counted from 1, without its indentation.
    pub fn at_line(self: &Arc<Self>, line: usize) -> Location {
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let text = self.text[start..].lines().next().unwrap_or("").trim_end();
        let indentation = text.len() - text.trim_start().len();
        self.at(start + indentation..start + text.len())
    }

    pub fn at(self: &Arc<Self>, span: Range<usize>) -> Location {
        Location { file: self.clone(), span }
    }
}

/// A span of bytes in a user's file.
#[derive(Clone)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub span: Range<usize>,
}

impl Location {
    /// The file's text up to the span.
    fn before(&self) -> &str {
        &self.file.text[..self.file.text.floor_char_boundary(self.span.start)]
    }

    pub fn line(&self) -> usize {
        self.before().matches('\n').count() + 1
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), at: Some(self.clone()), hint: None }
    }

    /// Looks up the `name` that stands here in `choices`. `what` is the noun for such a name in an error.
    pub fn choose<T: Copy>(&self, what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
        if let Some((_, choice)) = choices.iter().find(|(known, _)| *known == name) {
            return Ok(*choice);
        }
        let names = choices.iter().map(|(known, _)| known);
        Err(self.error(format!("unknown {what} `{name}`")).suggest(name, names))
    }

    /// Narrows to the first place where `word` stands as a whole word, if there is one.
    pub fn narrowed_to(&self, word: &str) -> Self {
        let within = self.file.text.get(self.span.clone()).unwrap_or("");
        let Some(offset) = text::find_word(within, word) else { return self.clone() };
        let start = self.span.start + offset;
        self.file.at(start..start + word.len())
    }
}

/// A location is shown as `file:line`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.name, self.line())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An error for the user, with its place and a hint where those are known.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub message: String,
    pub at: Option<Location>,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), at: None, hint: None }
    }

    /// An error of the form "cannot ACTION PATH: ERROR".
    pub fn io(action: &str, path: &Path, error: impl fmt::Display) -> Self {
        Self::new(format!("cannot {action} {}: {error}", path.display()))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the known name nearest to `name`, or else lists them all.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let distance = |other: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
        match known.iter().map(AsRef::as_ref).min_by_key(distance) {
            Some(near) if distance(&near) <= name.len().div_ceil(3) => self.hint(format!("did you mean `{near}`?")),
            Some(_) => self.hint(format!("expected one of {}", text::join(known.iter().map(AsRef::as_ref), ", "))),
            None => self,
        }
    }

    /// The message and its hint, without the excerpt.
    pub fn summary(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        if let Some(at) = &self.at {
            write_excerpt(f, at)?;
        }
        match &self.hint {
            Some(hint) if self.at.is_some() => write!(f, " {hint}"),
            Some(hint) => write!(f, "\n  {hint}"),
            None => Ok(()),
        }
    }
}

/// Writes the place, its line, and carets under the span. Of a long line, only the part around the span is shown.
fn write_excerpt(f: &mut fmt::Formatter<'_>, at: &Location) -> fmt::Result {
    const MOST_COLUMNS: usize = 160;
    let before = at.before();
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let line = at.file.text[line_start..].lines().next().unwrap_or("");
    let column = before[line_start..].chars().count();

    let skipped = column.saturating_sub(MOST_COLUMNS / 2);
    let shown: String = line.replace('\t', " ").chars().skip(skipped).take(MOST_COLUMNS).collect();
    let caret_column = column - skipped;
    let columns_left = shown.chars().count().saturating_sub(caret_column);
    let carets = "^".repeat(at.span.len().min(columns_left).max(1));

    let number = at.line().to_string();
    let margin = " ".repeat(number.len());
    write!(f, "\n{margin}--> {at}:{}", column + 1)?;
    write!(f, "\n{margin} |")?;
    write!(f, "\n{number} | {}", text::printable(&shown))?;
    write!(f, "\n{margin} | {}{carets}", " ".repeat(caret_column))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// Shows an error at the part of `marked` between `«` and `»`, if there is one. `known` are names to suggest.
    fn check(marked: &str, known: &[&str], expected: Expect) {
        let mut error = Diagnostic::new("unknown name");
        let mut name = marked;
        if let Some((before, rest)) = marked.split_once('«') {
            name = rest.split_once('»').unwrap().0;
            let text = marked.replace(['«', '»'], "");
            let file = Arc::new(SourceFile { name: "a.toml".to_owned(), folder: PathBuf::new(), text });
            error.at = Some(file.at(before.len()..before.len() + name.len()));
        }
        expected.assert_eq(&error.suggest(name, known).to_string());
    }

    #[test]
    fn the_hint_follows_the_carets_or_has_a_line_of_its_own() {
        check(
            "x = 1\nlen = \"«lenn» + 1\"\n",
            &["len", "taps"],
            expect![[r#"
            unknown name
             --> a.toml:2:8
              |
            2 | len = "lenn + 1"
              |        ^^^^ did you mean `len`?"#]],
        );
        check(
            "width",
            &["len", "taps"],
            expect![[r#"
            unknown name
              expected one of len, taps"#]],
        );
    }

    #[test]
    fn the_margin_is_as_wide_as_the_line_number() {
        check(
            &format!("{}«x» = 1", "\n".repeat(11)),
            &[],
            expect![[r#"
            unknown name
              --> a.toml:12:1
               |
            12 | x = 1
               | ^"#]],
        );
    }

    #[test]
    fn a_tab_and_a_letter_of_several_bytes_take_one_column_each() {
        check(
            "\té = «x»",
            &[],
            expect![[r#"
            unknown name
             --> a.toml:1:6
              |
            1 |  é = x
              |      ^"#]],
        );
    }

    #[test]
    fn the_carets_stay_on_the_first_line_and_there_is_at_least_one() {
        check(
            "a = «[\n  1,\n]»",
            &[],
            expect![[r#"
            unknown name
             --> a.toml:1:5
              |
            1 | a = [
              |     ^"#]],
        );
        check(
            "a =«»",
            &[],
            expect![[r#"
            unknown name
             --> a.toml:1:4
              |
            1 | a =
              |    ^"#]],
        );
    }

    #[test]
    fn a_long_line_is_cut_around_the_span() {
        check(
            &format!("{}«x»", "0123456789".repeat(30)),
            &[],
            expect![[r#"
            unknown name
             --> a.toml:1:301
              |
            1 | 01234567890123456789012345678901234567890123456789012345678901234567890123456789x
              |                                                                                 ^"#]],
        );
    }

    #[test]
    fn a_control_character_is_spelled_out() {
        check(
            "«a» = \x1b[2J",
            &[],
            expect![[r#"
            unknown name
             --> a.toml:1:1
              |
            1 | a = \x1b[2J
              | ^"#]],
        );
    }
}
