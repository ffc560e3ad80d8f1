//! What a run of `mutate` has found, as mutants.json stores it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::SourceLine;
use crate::coverage::Share;
use crate::plan::CaseId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mutants {
    pub format: String,
    pub shard: Option<MutantShard>,
    pub interrupted: bool,
    /// The mutants that are left out, since their code is the original's or does not compile.
    pub same_code: usize,
    pub not_compiling: usize,
    pub warnings: Vec<String>,
    /// The mutants in the order of their files and lines.
    pub mutants: Vec<Mutant>,
    /// The text of each file that has a mutant which was not caught.
    pub sources: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MutantShard {
    pub index: u32,
    pub count: u32,
    /// The shards of one run have the same key here, which stands for all their mutants and cases.
    pub plan: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mutant {
    /// The mutant's position among those of all shards.
    pub number: usize,
    pub source: SourceLine,
    /// The function or the macro, as its name is written.
    pub function: String,
    pub change: String,
    /// The changed lines, without their indentation.
    pub before: String,
    pub after: String,
    pub status: MutantStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caught_by: Option<CaseId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<String>,
    /// Whether the search has found an input that catches the mutant.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_catching_input: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MutantStatus {
    Caught,
    Survived,
    Unreached,
}

/// How many of some mutants have each status.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Score {
    pub caught: usize,
    pub survived: usize,
    pub unreached: usize,
}

impl Score {
    pub fn of<'m>(mutants: impl IntoIterator<Item = &'m Mutant>) -> Self {
        let mut score = Self::default();
        for mutant in mutants {
            match mutant.status {
                MutantStatus::Caught => score.caught += 1,
                MutantStatus::Survived => score.survived += 1,
                MutantStatus::Unreached => score.unreached += 1,
            }
        }
        score
    }

    /// The caught mutants among all.
    pub fn share(self) -> Share {
        Share { reached: self.caught, total: self.caught + self.survived + self.unreached }
    }
}

impl Mutants {
    pub const FORMAT: &str = "crosscheck.mutants.v1";

    pub fn score(&self) -> Score {
        Score::of(&self.mutants)
    }

    /// The mutants of each function, in the order of the files.
    pub fn by_function(&self) -> impl Iterator<Item = &[Mutant]> {
        self.mutants.chunk_by(|one, next| one.source.file == next.source.file && one.function == next.function)
    }
}
