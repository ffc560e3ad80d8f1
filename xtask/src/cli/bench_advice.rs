//! Gives the commands that lead from a regression in `bench compare` to the lines that have caused it.

use std::path::Path;

use crate::base::{files, text};
use crate::config::{PlatformConfig, Project};
use crate::profile::callgrind;
use crate::report::bench::{Advice, Row, Verdict};
use crate::report::{Again, Report};
use crate::workspace::program_name;

/// `files` are the old and the new benchmark file, and `results` holds the project's folders of reports. There is no
/// advice where nothing has regressed.
pub fn profile_advice(verdict: &Verdict<'_>, files: [&Path; 2], project: &Project, results: &Path) -> Option<Advice> {
    let worst =
        verdict.regressions.iter().max_by(|one, other| one.change.percent().total_cmp(&other.change.percent()))?;
    let key = &worst.pair.new.key;
    let [old_file, new_file] = files;
    let case_of = |row: &Row, file: &Path| find_case(row, worst.pair.occurrence, file, project, results);

    // The old run may have had other flags, and those may be the very cause.
    let old_case = case_of(worst.pair.old, old_file);
    let new_case = case_of(worst.pair.new, new_file).or_else(|| old_case.clone());

    let mut commands = Vec::new();
    let (new_id, new_again) = new_case.unwrap_or_else(|| {
        let again = Again { program: program_name().to_owned(), ..Again::default() };
        let pattern = format!("^{}$", regex::escape(&key.name));
        commands.push(format!("{} list --function {}  # gives the ID", again.program, text::shell_word(&pattern)));
        ("ID".to_owned(), again)
    });
    let (old_id, old_again) = old_case.unwrap_or_else(|| (new_id.clone(), new_again.clone()));

    let old_folder = results.join("baseline");
    let old_profile = old_folder.join(callgrind::FILE_NAME);
    commands.push(format!("{}  # on the old code", old_again.profile_command(&old_id, "--out", &old_folder)));
    commands.push(format!("{}  # on the new code", new_again.profile_command(&new_id, "--baseline", &old_profile)));
    Some(Advice { title: format!("to see which lines of {key} have changed:"), commands })
}

/// Gives the id and the flags of the case that has written `row` to `file`. A benchmark file has no ids, but the report
/// of its run has. `occurrence` counts the earlier rows with the same key.
fn find_case(row: &Row, occurrence: usize, file: &Path, project: &Project, results: &Path) -> Option<(String, Again)> {
    let beside = file.parent().map(Path::to_owned);
    let folders = beside.into_iter().chain(files::entries(results).map(|entry| entry.path()));
    folders.filter_map(|folder| Report::read(&folder).ok()).find_map(|report| {
        let rows = report.cases.iter().filter_map(|case| Some((case, Row::of_case(case)?)));
        let (case, its_row) = rows.filter(|(_, one)| one.key == row.key).nth(occurrence)?;
        (its_row == *row).then(|| (case.id.to_string(), for_profile(&report, project)))
    })
}

/// The report's flags, for a platform that can make profiles.
fn for_profile(report: &Report, project: &Project) -> Again {
    let mut again = report.again.clone();
    let makes_profiles =
        |platform: PlatformConfig| platform.sees_each_cycle() || platform.launch_for_observer().is_some();
    if project.platform(&report.platform).is_ok_and(makes_profiles) {
        return again;
    }
    if let Some(place) = again.args.iter().position(|word| word == "--platform") {
        again.args.drain(place..again.args.len().min(place + 2));
    }
    again.args.extend(["--platform", "qemu"].map(str::to_owned));
    again
}
