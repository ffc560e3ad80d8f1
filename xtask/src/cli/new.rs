//! `new` drafts a testset for a function that a header declares, or for every function that has none.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::args::SetupArgs;
use super::exit::Exit;
use crate::base::output::say;
use crate::base::{Diagnostic, Result, files, text};
use crate::draft::{DraftedFunction, Family, Obstacle, review_of};
use crate::input::headers::require_libclang;
use crate::report::{DraftProgress, DraftRow, draft_table};
use crate::workspace::{SubjectFinder, Workspace, drafting, install, program_name, settings_for_header, try_drafts};

const HOST_CAVEAT: &str = "`reference`: the host runs the same source, so it shares any mistake in the algorithm";

#[derive(Debug, Args)]
pub struct NewArgs {
    /// Its name, with or without a version's suffix
    #[arg(required_unless_present = "all", requires = "header")]
    function: Option<String>,
    /// The header that declares it: a path, or a name on the include path. With --all, only this header's functions
    #[arg(long, value_name = "HEADER")]
    header: Option<PathBuf>,
    /// Draft every function of the library's headers that no testset calls
    #[arg(long, conflicts_with = "function")]
    all: bool,
    /// The testset's folder, or with --all the folder of their folders [default: FUNCTION in the project's first folder
    /// of testsets, or in `tests`]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many compilers or simulators run at once [default: one for each processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Install the compilers, QEMU and libclang through apt if they are missing
    #[arg(long)]
    install_tools: bool,
}

pub fn new(args: &NewArgs) -> Result<Exit> {
    let setup = SetupArgs { install_tools: args.install_tools, jobs: args.jobs, ..SetupArgs::default() };
    let mut request = setup.request(&[]);
    // The first and the last case of each test are enough to show what it calls.
    request.choice.max_samples = Some(2);
    let workspace = drafting::open_for_drafting(&request)?;
    install::require(workspace.header_compilers(workspace.first_device()), args.install_tools)?;
    install::offer_libclang(args.install_tools)?;
    require_libclang()?;
    let header = args.header.as_ref().map(|header| header.display().to_string());
    match (&args.function, header) {
        (Some(function), Some(header)) => draft_one(&workspace, function, &header, args),
        (_, header) => draft_all(&workspace, header.as_deref(), args),
    }
}

fn row_of(draft: &DraftedFunction, has_draft: bool) -> DraftRow {
    let notes = if has_draft { draft.review() } else { draft.failure.iter().map(Obstacle::to_string).collect() };
    DraftRow {
        function: draft.name().to_owned(),
        has_draft,
        has_exact_reference: draft.has_exact_reference(),
        reach: None,
        notes,
    }
}

/// A function that cannot be measured still gets a draft, from its prototype alone.
fn draft_one(workspace: &Workspace, function: &str, header: &str, args: &NewArgs) -> Result<Exit> {
    let headers = workspace.headers();
    let finder = SubjectFinder::new(workspace, &headers);
    let own = settings_for_header(workspace, header)?;
    let family = Family::find(function, &headers.of_testset(&own)?.prototypes, header)?;
    let mut folder = finder.usual_folder(args.out.as_deref());
    if args.out.is_none() {
        folder.push(&family.stem);
    }
    let subject = finder.subject(family, own, &folder)?;
    if subject.file.path.exists() {
        let error = Diagnostic::new(format!("{} exists already", workspace.shown(&subject.file.path)));
        return Err(error.hint("choose another folder with --out"));
    }

    let progress = DraftProgress::new(false);
    let drafts = drafting::draft(workspace, &headers, std::slice::from_ref(&subject), &progress)?.remove(0);
    let members: Vec<&DraftedFunction> = drafts.iter().collect();
    let written = drafting::write_drafts(&workspace.project, &subject, &members)?;
    let measured = drafts.iter().filter(|draft| draft.failure.is_none());
    let mut rows: Vec<DraftRow> = measured.map(|draft| DraftRow { notes: Vec::new(), ..row_of(draft, true) }).collect();
    if !rows.is_empty() {
        try_drafts(workspace, &written, &mut rows, &progress)?;
    }
    drop(progress);

    for draft in &written {
        say(format!("wrote {} for {}", workspace.shown(&draft.file), draft.functions.join(", ")));
    }
    if !subject.family.left_out.is_empty() {
        say(format!("left out, since they are declared otherwise: {}", subject.family.left_out.join(", ")));
    }
    let mut review = review_of(&members);
    review.extend(rows.iter().flat_map(|row| row.notes.iter().map(|note| format!("{}: {note}", row.function))));
    if !drafts.iter().all(DraftedFunction::has_exact_reference) {
        review.push(HOST_CAVEAT.to_owned());
    }
    if !review.is_empty() {
        say(text::printable(&format!(
            "review:\n{}",
            text::join(review.iter().map(|item| format!("  - {item}")), "\n")
        )));
    }
    say(format!("to run it: {} test {}", program_name(), text::shell_word(&files::way(&workspace.here, &folder))));
    Ok(Exit::Success)
}

/// A function that cannot be measured gets no draft, since a guess would only fail every run.
fn draft_all(workspace: &Workspace, header: Option<&str>, args: &NewArgs) -> Result<Exit> {
    let started = Instant::now();
    drafting::require_measuring_tools(workspace)?;
    let progress = DraftProgress::new(true);
    let headers = workspace.headers();
    let (subjects, unread) = SubjectFinder::new(workspace, &headers).untested(header, args.out.as_deref())?;
    let drafts = drafting::draft(workspace, &headers, &subjects, &progress)?;
    let mut rows = Vec::new();
    let mut undefined = Vec::new();
    let mut written = Vec::new();
    for (subject, members) in subjects.iter().zip(&drafts) {
        let measured: Vec<&DraftedFunction> = members.iter().filter(|draft| draft.failure.is_none()).collect();
        written.extend(drafting::write_drafts(&workspace.project, subject, &measured)?);
        for draft in members {
            match draft.failure {
                Some(Obstacle::Undefined) => undefined.push(draft.name()),
                _ => rows.push(row_of(draft, draft.failure.is_none())),
            }
        }
    }
    try_drafts(workspace, &written, &mut rows, &progress)?;
    drop(progress);

    for why in &unread {
        text::warn(&format!("a header is left out: {}", text::head(why, 1)));
    }
    if rows.is_empty() && undefined.is_empty() {
        say("every function in the headers has a testset");
        return Ok(Exit::Success);
    }
    say(draft_table(&rows, &undefined));
    if rows.iter().any(|row| row.has_draft && !row.has_exact_reference) {
        say(
            "a draft without an exact reference is held against the same source on the host, which shares its mistakes",
        );
    }
    let seconds = started.elapsed().as_secs_f64();
    let next = if written.is_empty() { String::new() } else { format!("; to run them: {} test", program_name()) };
    say(format!("wrote {}, took {seconds:.2} s{next}", text::count(written.len(), "testset")));
    Ok(Exit::Success)
}
