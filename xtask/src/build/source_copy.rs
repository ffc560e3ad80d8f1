//! Lets the compiler take another text for a user's source, while the user's file stays as it is.
//!
//! The text goes to a temporary file of the same name. A line marker gives it the original's path in messages, in
//! `__FILE__` and in the line table. Where the compiler quotes a line in a message, it quotes the original.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::{Result, files, text};

/// An `#include "NAME"`, as the directive and the name.
static QUOTED_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(#[ \t]*include[ \t]*)"([^"\n]+)""#).expect("the pattern is valid"));
/// A look-up of a header that cannot be rewritten: by a macro, by `#include_next`, or by `__has_include`.
static OTHER_LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"#[ \t]*include[ \t]*[^ \t"<]|__has_include"#).expect("the pattern is valid"));

/// A temporary file that is compiled in place of a source.
pub struct SourceCopy {
    pub path: PathBuf,
    pub folder: PathBuf,
    pub original_folder: PathBuf,
    /// Whether the original's folder must be put on the search path of `#include "…"`. That is a last resort, because
    /// the includes of other headers would then search that folder too.
    pub must_search_original_folder: bool,
}

impl SourceCopy {
    /// Writes `text` below `scratch`, to stand in for `original`.
    pub fn write(scratch: &Path, original: &Path, text: &str) -> Result<Self> {
        let marker = format!("#line 1 \"{}\"\n", text::c_escaped(&original.to_string_lossy()));
        let folder = scratch.join("copy");
        let path = folder.join(original.file_name().unwrap_or_default());
        let original_folder = original.parent().unwrap_or(original).to_owned();
        let text = text.trim_start_matches('\u{feff}');
        let can_name_folder = original_folder.to_str().is_some_and(|name| !name.contains(['"', '\n']));
        let body = if can_name_folder { with_whole_paths(text, &original_folder) } else { text.to_owned() };
        files::write_bytes(&path, format!("{marker}{body}"))?;
        let must_search_original_folder = !can_name_folder || OTHER_LOOKUP.is_match(text);
        Ok(Self { path, folder, original_folder, must_search_original_folder })
    }
}

/// The compiler looks for `#include "NAME"` beside the file that it reads before anywhere else. So a header that lies
/// beside the original is named by its whole path.
fn with_whole_paths(text: &str, original_folder: &Path) -> String {
    let rewrite = |include: &Captures<'_>| {
        let beside = original_folder.join(&include[2]);
        if beside.is_file() { format!("{}\"{}\"", &include[1], beside.display()) } else { include[0].to_owned() }
    };
    QUOTED_INCLUDE.replace_all(text, rewrite).into_owned()
}
