//! A [`Failure`] says why an object or a program could not be built.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::family::{CompilerFamily, ToolErrors};
use crate::base::{Diagnostic, Finding, FindingKind, SourceLine, text};

/// How many lines of a tool's output a finding shows.
const SHOWN_LINES: usize = 40;

/// A failure is shared, since one broken source fails many tests.
pub type BuildResult<T> = Result<T, Arc<Failure>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    /// What the user is told.
    pub finding: Arc<Finding>,
    /// The errors in the lines that the finding shows, for code to decide by.
    pub errors: ToolErrors,
}

impl Failure {
    /// The failure as an error that ends a command, for code of our own that no single test needs.
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::new(format!("{}\n{}", self.finding.message, self.finding.detail.as_deref().unwrap_or("")))
    }

    /// A failure that no tool has reported.
    pub fn new(message: String) -> Arc<Self> {
        Arc::new(Self { finding: Arc::new(Finding::new(FindingKind::Build, message)), errors: ToolErrors::default() })
    }

    /// A failure in the words of a tool that has run in `root`, placed at the tool's first error.
    pub fn of_tool(family: CompilerFamily, root: &Path, message: &str, output: &str) -> Arc<Self> {
        let output = output.replace(&format!("{}/", root.display()), "");
        let errors = family.read_errors(output.lines().take(SHOWN_LINES));
        let later_errors = family.read_errors(output.lines().skip(SHOWN_LINES));
        let first_place = errors.first_place().or(later_errors.first_place());

        let mut finding = Finding::new(FindingKind::Build, message).with_detail(&text::head(&output, SHOWN_LINES));
        finding.source = first_place.filter(|place| is_in_a_file(place, root)).cloned();
        Arc::new(Self { finding: Arc::new(finding), errors })
    }

    /// The same failure under another message.
    pub fn with_message(&self, message: String) -> Arc<Self> {
        let finding = Finding { message, ..Finding::clone(&self.finding) };
        Arc::new(Self { finding: Arc::new(finding), errors: self.errors.clone() })
    }

    /// Whether the compiler has missed a declaration of `name`.
    pub fn has_undeclared(&self, name: &str) -> bool {
        self.errors.undeclared.iter().any(|undeclared| undeclared == name)
    }

    /// Whether the linker has missed a definition of `symbol`.
    pub fn has_undefined(&self, symbol: &str) -> bool {
        self.errors.undefined.iter().any(|undefined| undefined == symbol)
    }
}

/// Trouble with the machine, such as a full disk, fails the tests that were being built.
impl From<Diagnostic> for Arc<Failure> {
    fn from(error: Diagnostic) -> Self {
        Failure::new(error.summary())
    }
}

/// The generated code names its parts with `#line`, as in "the call of f". Those names are not files.
fn is_in_a_file(place: &SourceLine, root: &Path) -> bool {
    !place.file.starts_with("the ") || root.join(&place.file).exists()
}
