//! A [`SourceLine`] is the place in a user's file that a finding is about.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Location;

/// A file and a line in it. Reports store and show it as `file:line`.
///
/// A [`Location`] also holds the file's text, in order to quote it. A `SourceLine` outlives that text.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    /// The file as messages show it, which is relative to the project's root where it lies below that.
    pub file: String,
    /// The first line is 1.
    pub line: usize,
}

impl SourceLine {
    pub fn new(file: impl Into<String>, line: usize) -> Self {
        Self { file: file.into(), line }
    }
}

impl From<&Location> for SourceLine {
    fn from(location: &Location) -> Self {
        Self::new(&location.file.name, location.line())
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl FromStr for SourceLine {
    type Err = String;

    /// The line follows the last colon, since a file's name may have colons too.
    fn from_str(written: &str) -> Result<Self, String> {
        let invalid = || format!("expected FILE:LINE, and found `{written}`");
        let (file, line) = written.rsplit_once(':').ok_or_else(invalid)?;
        let line = line.parse().map_err(|_| invalid())?;
        Ok(Self::new(file, line))
    }
}

impl Serialize for SourceLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for SourceLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::SourceLine;

    #[test]
    fn a_source_line_is_stored_as_the_text_of_the_first_release() {
        let place = SourceLine::new("odd:name/a.c", 12);
        assert_eq!(serde_json::to_string(&place).unwrap(), r#""odd:name/a.c:12""#);
        assert_eq!(serde_json::from_str::<SourceLine>(r#""odd:name/a.c:12""#).unwrap(), place);
        assert_eq!("a.c".parse::<SourceLine>().unwrap_err(), "expected FILE:LINE, and found `a.c`");
    }
}
