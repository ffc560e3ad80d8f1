//! Keeps what a search has reached in the output folder, so that the next search of the test goes on from there.
//!
//! The file is a cache. What cannot be read, or no longer suits the testset, is left out without a word.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::space::Space;
use crate::base::{Diagnostic, Key, Result, SourceFile, files};
use crate::input::testset::SavedInput;
use crate::plan::TestInfo;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stored {
    /// The name of the test, for whoever looks into the file.
    pub test: String,
    /// The runs of all searches so far.
    pub runs: u64,
    /// How many of all inputs have been tried and have passed, with a key of all that could change their verdicts.
    pub enumerated: Option<(Key, u64)>,
    /// The text of a saved input for each finding, and then for each member of the corpus.
    pub inputs: Vec<String>,
}

fn path(folder: &Path, test: &TestInfo) -> PathBuf {
    folder.join("corpus").join(format!("{}.json", Key::of(test.name())))
}

impl Stored {
    pub fn read(folder: &Path, test: &TestInfo) -> Self {
        let text = files::read_text(&path(folder, test)).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub fn write(&self, folder: &Path, test: &TestInfo) -> Result<()> {
        let path = path(folder, test);
        files::write_bytes(&path, serde_json::to_vec(self).map_err(|error| Diagnostic::io("write", &path, error))?)
    }

    pub fn candidates(&self, space: &Space<'_>) -> Vec<Candidate> {
        let candidate = |text: &String| {
            let file = SourceFile { name: String::new(), folder: PathBuf::new(), text: text.clone() };
            Candidate::from_saved(space, &SavedInput::parse(&Arc::new(file)).ok()?)
        };
        self.inputs.iter().filter_map(candidate).collect()
    }
}
