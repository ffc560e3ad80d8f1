//! Expands response files: a compiler flag `@FILE` stands for the flags in that file.

use std::path::{Path, PathBuf};

/// Response files may name each other this deep.
const MOST_NESTING: usize = 16;

/// Flags with every response file replaced by its words, and the files themselves.
#[derive(Default)]
pub struct Expanded {
    pub words: Vec<String>,
    pub files: Vec<PathBuf>,
}

/// Expands `flags` for a compiler that runs in `folder`. A flag such as `-Wl,a,@b` becomes the word `a` and the words
/// in `b`.
pub fn expand<'a>(flags: impl IntoIterator<Item = &'a String>, folder: &Path) -> Expanded {
    let mut expanded = Expanded::default();
    for flag in flags {
        expanded.add(flag, folder, 0);
    }
    expanded
}

impl Expanded {
    fn add(&mut self, flag: &str, folder: &Path, nesting: usize) {
        if let Some(passed_on) = ["-Wl,", "-Wa,", "-Wp,"].iter().find_map(|prefix| flag.strip_prefix(prefix)) {
            for word in passed_on.split(',') {
                self.add(word, folder, nesting);
            }
        } else if let Some(name) = flag.strip_prefix('@')
            && nesting < MOST_NESTING
        {
            let path = folder.join(name);
            let text = super::files::read_text(&path).unwrap_or_default().replace('\r', " ");
            self.files.push(path);
            for word in shlex::Shlex::new(&text) {
                self.add(&word, folder, nesting + 1);
            }
        } else {
            self.words.push(flag.to_owned());
        }
    }
}

/// The values of an option that is written `-IVALUE` or `-I VALUE`.
pub fn values_of<'a>(option: &'a str, words: &'a [String]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(position, word)| match word.strip_prefix(option)? {
        "" => words.get(position + 1).map(String::as_str),
        value => Some(value),
    })
}
