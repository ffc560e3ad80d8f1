//! `check --untested` lists the functions in the headers that no testset calls, or only a weak test.

use super::args::SelectArgs;
use super::exit::Exit;
use super::issues::show_issues;
use crate::base::output::{self, note};
use crate::base::{Result, text};
use crate::exec::Strengths;
use crate::input::headers::require_libclang;
use crate::plan::Test;
use crate::workspace::{self, DeclaredFunctions, Workspace, install};

pub fn untested(args: &SelectArgs) -> Result<Exit> {
    install::offer_libclang(args.setup.install_tools)?;
    require_libclang()?;
    let mut request = args.selecting_request()?;
    request.choice.shard = None;
    let whole = Workspace::open(&request)?;
    // The first and the last case of each test are enough to show what it calls.
    request.choice.max_samples = Some(2);
    let workspace = Workspace::open(&request)?;
    let plan = workspace::plan(&workspace)?;

    let declared =
        DeclaredFunctions::read(&workspace, &workspace.headers(), &plan, &workspace.project.library.include)?;
    for why in &declared.errors {
        note(format!("error: {}", text::printable(why)));
    }
    let strengths = workspace::strengths_of(&whole, &plan).unwrap_or_else(|why| {
        text::warn(&format!("weak tests count too, since the tests cannot run: {}", why.summary()));
        Strengths::new()
    });
    let weakness = |test: &Test| strengths.get(&test.info.name())?.why_it_does_not_count();
    let (weak, strong): (Vec<&Test>, Vec<&Test>) = plan.tests.iter().partition(|test| weakness(test).is_some());
    let untested = declared.not_called_by(&strong)?;
    output::data(|out| {
        for prototype in &untested {
            writeln!(out, "{}:{}: {}", workspace.shown(&prototype.file), prototype.line, prototype.name)?;
        }
        Ok(())
    })?;
    show_issues(&workspace, &plan.issues);
    for test in weak {
        text::warn(&format!("{} does not count, since it {}", test.info.name(), weakness(test).unwrap_or_default()));
    }
    let all = text::count(declared.by_name.len(), "function");
    note(format!("no testset calls {} of {all} in the headers", untested.len()));
    if !declared.errors.is_empty() {
        note("the list is not whole, since some headers could not be read");
    }
    let has_failure = !declared.errors.is_empty() || !workspace.excuses_all(&plan.issues);
    Ok(Exit::unless_interrupted(if has_failure { Exit::Failed } else { Exit::Success }))
}
