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
pub struct DeclaredFunctions {
    pub by_name: BTreeMap<String, Arc<Prototype>>,
    /// Why some headers could not be read.
    pub errors: Vec<String>,
}

impl DeclaredFunctions {
    /// Reads the library's headers, and those of the testsets. An error means that the library's own cannot be read.
    pub fn read(workspace: &Workspace, headers: &Headers, plan: &Plan) -> Result<Self> {
        let library = &workspace.project.library;
        let mut read = vec![Ok(headers.of_testset(&Sources::default())?)];
        read.extend(plan.tests.iter().map(|test| headers.of_testset(&test.info.testset.sources)));
        // Without `headers`, all on the include path count. Each is read alone, since two may not go together.
        if library.headers.is_empty() {
            let in_folder = |folder: &PathBuf| {
                Vec::from_iter(RepositoryFiles::of(folder).files("h").map(|header| folder.join(header)))
            };
            let paths = library.include.iter().flat_map(in_folder);
            read.extend(parallel::map(paths, |path| headers.read(&[path.display().to_string()], &Sources::default())));
        }
        let mut declared = Self { by_name: BTreeMap::new(), errors: Vec::new() };
        for declarations in read {
            declared.add(declarations);
        }
        declared.errors.dedup();
        Ok(declared)
    }

    fn add(&mut self, declarations: Result<Arc<Declarations>>) {
        match declarations {
            Ok(declarations) => {
                let own = declarations.prototypes.values().filter(|prototype| prototype.is_own);
                self.by_name.extend(own.map(|prototype| (prototype.name.clone(), prototype.clone())));
            }
            Err(error) => self.errors.push(error.summary()),
        }
    }

    /// The functions that none of `tests` calls, in the order of their headers. It is an error if there is no function.
    pub fn not_called_by(&self, tests: &[&Test]) -> Result<Vec<&Arc<Prototype>>> {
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
