//! `check --untested` lists the functions in the headers that no testset calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::args::SelectArgs;
use super::exit::Exit;
use super::issues::show_issues;
use crate::base::output::{self, note};
use crate::base::{Diagnostic, Result, text};
use crate::config::Sources;
use crate::input::headers::{Prototype, require_libclang};
use crate::plan::{Plan, Test};
use crate::scaffold::RepositoryFiles;
use crate::workspace::{self, Workspace, install};

/// The functions that the user's own headers declare.
struct Declared {
    by_name: BTreeMap<String, Arc<Prototype>>,
    /// Why some headers could not be read.
    errors: Vec<String>,
}

pub fn untested(args: &SelectArgs) -> Result<Exit> {
    install::offer_libclang(args.setup.install_tools)?;
    require_libclang()?;
    let mut request = args.selecting_request()?;
    // The first and the last case of each test are enough to show what it calls.
    request.choice.max_samples = Some(2);
    request.choice.shard = None;
    let workspace = Workspace::open(&request)?;
    let plan = workspace::plan(&workspace)?;

    let declared = declared_functions(&workspace, &plan)?;
    for why in &declared.errors {
        note(format!("error: {}", text::printable(why)));
    }
    if declared.by_name.is_empty() {
        return Err(Diagnostic::new("no header declares a function").hint("name them in `headers` under [library]"));
    }
    let code = testsets_code(&plan);
    let is_called = |name: &str| {
        plan.tests.iter().any(|test| test.info.variant.function == name) || text::find_word(&code, name).is_some()
    };
    let mut untested: Vec<&Arc<Prototype>> = declared.by_name.values().filter(|one| !is_called(&one.name)).collect();
    untested.sort_by_key(|one| (&one.file, one.line));
    output::data(|out| {
        for prototype in &untested {
            writeln!(out, "{}:{}: {}", workspace.shown(&prototype.file), prototype.line, prototype.name)?;
        }
        Ok(())
    })?;
    show_issues(&workspace, &plan.issues);
    let all = text::count(declared.by_name.len(), "function");
    note(format!("no testset calls {} of {all} in the headers", untested.len()));
    if !declared.errors.is_empty() {
        note("the list is not whole, since some headers could not be read");
    }
    let has_failure = !declared.errors.is_empty() || !workspace.excuses_all(&plan.issues);
    Ok(Exit::unless_interrupted(if has_failure { Exit::Failed } else { Exit::Success }))
}

/// Reads the library's headers, and those of the testsets. An error means that the library's own cannot be read.
fn declared_functions(workspace: &Workspace, plan: &Plan) -> Result<Declared> {
    let headers = workspace.headers();
    let library = &workspace.project.library;
    let mut read = vec![Ok(headers.of_testset(&Sources::default())?)];
    read.extend(plan.tests.iter().map(|test| headers.of_testset(&test.info.testset.sources)));
    // Without `headers`, all on the include path count. Each is read alone, since two may not go together.
    if library.headers.is_empty() {
        for folder in &library.include {
            for header in RepositoryFiles::of(folder).files("h") {
                read.push(headers.read(&[folder.join(header).display().to_string()], &Sources::default()));
            }
        }
    }
    let mut declared = Declared { by_name: BTreeMap::new(), errors: Vec::new() };
    for prototypes in read {
        match prototypes {
            Ok(prototypes) => {
                let own = prototypes.values().filter(|prototype| prototype.is_own);
                declared.by_name.extend(own.map(|prototype| (prototype.name.clone(), prototype.clone())));
            }
            Err(error) => declared.errors.push(error.summary()),
        }
    }
    declared.errors.dedup();
    Ok(declared)
}

/// All the C that the testsets have written: their custom arguments and their setups.
fn testsets_code(plan: &Plan) -> String {
    let mut pieces: Vec<&str> = Vec::new();
    for signature in plan.tests.iter().filter_map(Test::as_kernel).flat_map(|kernel| &kernel.signatures) {
        pieces.extend(signature.custom.iter().map(|(_, code)| code.as_str()));
        pieces.extend(signature.setup.as_deref());
    }
    pieces.join("\n")
}
