//! Errors that point into a user's file.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{files, text};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct SourceFile {
    /// As messages show it.
    pub name: String,
    /// What the paths in it are relative to.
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
                Err(Arc::new(Self { name, folder, text: String::new() }).at(0..0).error(message))
            }
        }
    }

    /// The text of a line, counted from 1, without its indentation.
    pub fn at_line(self: &Arc<Self>, line: usize) -> Location {
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let text = self.text[start..].lines().next().unwrap_or("").trim_end();
        self.at(start + text.len() - text.trim_start().len()..start + text.len())
    }

    pub fn at(self: &Arc<Self>, span: Range<usize>) -> Location {
        Location { file: self.clone(), span }
    }
}

#[derive(Clone)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub span: Range<usize>,
}

impl Location {
    fn before(&self) -> &str {
        &self.file.text[..self.file.text.floor_char_boundary(self.span.start)]
    }

    pub fn line(&self) -> usize {
        self.before().matches('\n').count() + 1
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), at: Some(self.clone()), hint: None }
    }

    /// Narrows to the first place where `word` stands as a whole word, if there is one.
    pub fn narrowed_to(&self, word: &str) -> Self {
        let within = self.file.text.get(self.span.clone()).unwrap_or("");
        match text::find_word(within, word) {
            Some(at) => self.file.at(self.span.start + at..self.span.start + at + word.len()),
            None => self.clone(),
        }
    }
}

/// `file:line`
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

    /// "cannot ACTION PATH: ERROR"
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
        const WIDEST: usize = 160;
        write!(f, "{}", self.message)?;
        let Some(at) = &self.at else {
            return self.hint.iter().try_for_each(|hint| write!(f, "\n  {hint}"));
        };
        let before = at.before();
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = at.file.text[start..].lines().next().unwrap_or("");
        let column = before[start..].chars().count();
        let skipped = column.saturating_sub(WIDEST / 2);
        let shown: String = line.replace('\t', " ").chars().skip(skipped).take(WIDEST).collect();
        let width = at.span.len().min(shown.chars().count().saturating_sub(column - skipped)).max(1);
        let number = at.line().to_string();
        let margin = " ".repeat(number.len());
        write!(f, "\n{margin}--> {at}:{}\n{margin} |\n{number} | {}", column + 1, text::printable(&shown))?;
        write!(f, "\n{margin} | {}{}", " ".repeat(column - skipped), "^".repeat(width))?;
        self.hint.iter().try_for_each(|hint| write!(f, " {hint}"))
    }
}
