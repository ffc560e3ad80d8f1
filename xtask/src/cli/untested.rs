//! `check --untested`

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::args::SelectArgs;
use super::check::{exit_for, show_issues};
use super::exit::Exit;
use super::output::{self, note};
use super::survey::Survey;
use super::workspace::Workspace;
use crate::base::{Diagnostic, Result, text};
use crate::config::Sources;
use crate::headers::require_libclang;

pub fn untested(args: &SelectArgs) -> Result<Exit> {
    super::install::offer_libclang(args.setup.install_tools)?;
    require_libclang()?;
    let args = &super::rerun::selection(args)?;
    let workspace = Workspace::open(&args.paths, &args.setup)?;
    let (plan, _) = workspace.plan(&SelectArgs { max_samples: Some(2), shard: None, ..args.clone() }, None)?;
    let (headers, library, none) = (workspace.headers(), &workspace.project.library, Sources::default());
    let mut read = vec![headers.of_testset(&none)?];
    let mut others: Vec<_> = plan.tests.iter().map(|test| headers.of_testset(&test.testset.info().sources)).collect();
    // Without `headers`, all on the include path count. Each is read alone, since two may not go together.
    for folder in library.include.iter().filter(|_| library.headers.is_empty()) {
        let read = |path: &PathBuf| headers.read(&[folder.join(path).display().to_string()], &none);
        others.extend(Survey::of(folder).files("h").map(read));
    }
    let mut unreadable: Vec<String> = others.iter().filter_map(|one| Some(one.as_ref().err()?.summary())).collect();
    unreadable.dedup();
    for why in &unreadable {
        note(format!("error: {}", text::printable(why)));
    }
    read.extend(others.into_iter().flatten());

    let declared: BTreeMap<_, _> = read.iter().flat_map(|all| all.iter()).filter(|(_, one)| one.is_own).collect();
    if declared.is_empty() {
        return Err(Diagnostic::new("no header declares a function").hint("name them in `headers` under [library]"));
    }
    let signatures = plan.tests.iter().flat_map(|test| &test.signatures);
    let code = text::join(signatures.flat_map(|one| one.custom.iter().map(|(_, code)| code).chain(&one.setup)), "\n");
    let is_called = |name: &str| {
        plan.tests.iter().any(|test| test.variant.function == name) || text::find_word(&code, name).is_some()
    };
    let mut left: Vec<_> = declared.values().filter(|one| !is_called(&one.name)).collect();
    left.sort_by_key(|one| (&one.file, one.line));
    output::data(|out| {
        left.iter().try_for_each(|one| writeln!(out, "{}:{}: {}", workspace.shown(&one.file), one.line, one.name))
    })?;
    show_issues(&workspace, &plan);
    note(format!("no testset calls {} of {} in the headers", left.len(), text::count(declared.len(), "function")));
    if !unreadable.is_empty() {
        note("the list is not whole, since some headers could not be read");
    }
    Ok(match exit_for(&workspace, &plan, !unreadable.is_empty()) {
        Exit::NothingRan => Exit::Success,
        exit => exit,
    })
}
