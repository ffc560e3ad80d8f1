//! Lists the functions that the user's own headers declare, and says which of them the testsets call.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::Workspace;
use crate::base::{Diagnostic, Result, parallel, text};
use crate::config::Sources;
use crate::input::headers::{Declarations, Headers, Prototype};
use crate::plan::{Plan, Test};
use crate::scaffold::RepositoryFiles;

/// The functions that the user's own headers declare.
#[derive(Default)]
pub struct DeclaredFunctions {
    pub by_name: BTreeMap<String, Arc<Prototype>>,
    /// For each function, a header on the include path that declares it when read alone, perhaps through another.
    pub found_through: BTreeMap<String, String>,
    /// Why some headers could not be read.
    pub errors: Vec<String>,
}

impl DeclaredFunctions {
    /// Reads the library's headers, and those of the testsets. A library that names no `headers` has those in `folders`.
    /// An error means that the library's own cannot be read.
    pub fn read(workspace: &Workspace, headers: &Headers, plan: &Plan, folders: &[PathBuf]) -> Result<Self> {
        let library = &workspace.project.library;
        let mut declared = Self::default();
        declared.add(Ok(headers.of_testset(&Sources::default())?), None);
        for test in &plan.tests {
            declared.add(headers.of_testset(&test.info.testset.sources), None);
        }
        // Each header is read alone, since two may not go together.
        let mut paths = Vec::new();
        for folder in folders.iter().filter(|_| library.headers.is_empty()) {
            paths
                .extend(RepositoryFiles::of(folder).files("h").map(|header| folder.join(header).display().to_string()));
        }
        let read = parallel::map(&paths, |path| headers.read(std::slice::from_ref(path), &Sources::default()));
        for (declarations, path) in read.into_iter().zip(&paths) {
            declared.add(declarations, Some(path));
        }
        declared.errors.dedup();
        Ok(declared)
    }

    /// Reads one `header`, which a testset sees with the settings `own`.
    pub fn of_header(headers: &Headers, own: &Sources, header: &str) -> Result<Self> {
        let mut declared = Self::default();
        let alone = headers.read(&[own.headers.first().map_or(header, String::as_str).to_owned()], own);
        declared.add(Ok(alone.or_else(|_| headers.of_testset(own))?), Some(&header.to_owned()));
        Ok(declared)
    }

    /// `header` is the one header that was read for these declarations, if only one was.
    fn add(&mut self, declarations: Result<Arc<Declarations>>, header: Option<&String>) {
        match declarations {
            Ok(declarations) => {
                for prototype in declarations.prototypes.values().filter(|prototype| prototype.is_own) {
                    self.by_name.insert(prototype.name.clone(), prototype.clone());
                    self.found_through.extend(header.map(|header| (prototype.name.clone(), header.clone())));
                }
            }
            Err(error) => self.errors.push(error.summary()),
        }
    }

    /// The functions that none of `tests` calls, in the order of their headers. It is an error if there is no function.
    pub fn not_called_by(&self, tests: &[&Test]) -> Result<Vec<&Arc<Prototype>>> {
        if let Some(why) = self.errors.first().filter(|_| self.by_name.is_empty()) {
            return Err(Diagnostic::new("no header that can be read declares a function").hint(text::head(why, 1)));
        }
        if self.by_name.is_empty() {
            return Err(Diagnostic::new("no header declares a function").hint("name them in `headers` under [library]"));
        }
        let code = testsets_code(tests);
        let is_called = |name: &str| {
            tests.iter().any(|test| test.info.variant.function == name) || text::find_word(&code, name).is_some()
        };
        let mut untested: Vec<&Arc<Prototype>> = self.by_name.values().filter(|one| !is_called(&one.name)).collect();
        untested.sort_by_key(|one| (&one.file, one.line));
        Ok(untested)
    }
}

/// All the C that the tests run beside their functions: custom arguments, setups, initialisers and inverses.
fn testsets_code(tests: &[&Test]) -> String {
    let mut pieces: Vec<&str> = Vec::new();
    for signature in tests.iter().filter_map(|test| test.as_kernel()).flat_map(|kernel| &kernel.signatures) {
        pieces.extend(signature.custom.iter().map(|(_, code)| code.as_str()));
        pieces.extend(signature.setup.as_deref());
        pieces.extend(signature.initialisers());
        pieces.extend(signature.inverse.as_ref().map(|(function, _)| function.as_str()));
    }
    pieces.join("\n")
}
