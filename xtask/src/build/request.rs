//! A [`Request`] asks for the program of one test, and [`Built`] is the answer.

use std::sync::Arc;

use super::Program;
use super::failure::Failure;
use super::family::ErrorLine;
use crate::base::{Finding, Inputs};
use crate::config::Sources;
use crate::spec::Signature;

/// The calls of one function, and the sources that the function comes from.
pub struct Request<'a> {
    pub testset: &'a str,
    /// The testset's own sources and settings.
    pub own: Arc<Sources>,
    pub signatures: &'a [Signature],
    pub role: Role<'a>,
}

/// What the requested function is to its test.
pub enum Role<'a> {
    /// `versions` are the functions of all the testset's versions.
    Kernel { versions: Vec<&'a str> },
    /// `kernel` is the function that the reference judges. A reference that lists no sources borrows the kernel's.
    Reference { kernel: &'a str, lists_sources: bool },
}

impl Request<'_> {
    pub fn is_reference(&self) -> bool {
        matches!(self.role, Role::Reference { .. })
    }

    /// Whether a call passes or returns a 16-bit float.
    pub fn has_half_floats(&self) -> bool {
        self.signatures.iter().any(Signature::has_half_floats)
    }

    pub(super) fn borrows_sources(&self) -> bool {
        matches!(self.role, Role::Reference { lists_sources: false, .. })
    }
}

/// The program of one request, or why there is none.
#[derive(Clone)]
pub struct Built {
    pub program: Result<Arc<Program>, Arc<Finding>>,
    /// The sources that define the function. There are none for a function of the C library, or for a macro.
    pub defined_in: Vec<String>,
    /// Whether the function can start a team.
    pub forks: bool,
    /// All the sources that are linked.
    pub sources: Vec<String>,
    /// What went into each of the program's objects, and into the link.
    pub inputs: Vec<Arc<Inputs>>,
    pub warnings: Vec<String>,
    pub(super) error_lines: Vec<ErrorLine>,
    /// Which setting to change, where the build has failed for lack of a feature. The finding ends with it too.
    pub advice: Option<String>,
}

impl Built {
    pub(super) fn failed(failure: &Failure, defined_in: Vec<String>) -> Self {
        Self {
            program: Err(failure.finding.clone()),
            defined_in,
            forks: false,
            sources: Vec::new(),
            inputs: Vec::new(),
            warnings: Vec::new(),
            error_lines: failure.errors.lines.clone(),
            advice: None,
        }
    }

    /// The lines in which the compiler or the linker has reported an error, without the source that they quote.
    pub fn tool_errors(&self) -> Vec<&str> {
        self.error_lines.iter().map(|line| line.text.as_str()).collect()
    }
}
