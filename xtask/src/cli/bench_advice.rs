//! Gives the commands that lead from a regression in `bench compare` to the lines that have caused it.

use std::path::Path;

use crate::base::{files, text};
use crate::config::Project;
use crate::profile::callgrind;
use crate::report::bench::{Advice, Row, Verdict};
use crate::report::{Again, Report};
use crate::workspace::program_name;

/// `new_file` is the benchmark file that was judged, and `results` holds the project's folders of reports. There is no
/// advice where nothing has regressed.
pub fn profile_advice(verdict: &Verdict<'_>, new_file: &Path, project: &Project, results: &Path) -> Option<Advice> {
    let worst =
        verdict.regressions.iter().max_by(|one, other| one.change.percent().total_cmp(&other.change.percent()))?;
    // A benchmark file has no ids, but a report of the same cases has.
    let beside = new_file.parent().map(Path::to_owned);
    let folders = beside.into_iter().chain(files::entries(results).map(|entry| entry.path()));
    let found = folders.filter_map(|folder| Report::read(&folder).ok()).find_map(|report| {
        let case = report.cases.iter().find(|case| Row::of_case(case).is_some_and(|row| row.key == *worst.key))?;
        Some((case.id.to_string(), on_qemu(&report, project)))
    });

    let mut commands = Vec::new();
    let (id, again) = found.unwrap_or_else(|| {
        let again = Again { program: program_name().to_owned(), ..Again::default() };
        let pattern = format!("^{}$", regex::escape(&worst.key.name));
        commands.push(format!("{} list --function {}  # gives the ID", again.program, text::shell_word(&pattern)));
        ("ID".to_owned(), again)
    });
    let old_folder = results.join("baseline");
    let old_profile = old_folder.join(callgrind::FILE_NAME);
    commands.push(format!("{}  # on the old code", again.profile_command(&id, "--out", &old_folder)));
    commands.push(format!("{}  # on the new code", again.profile_command(&id, "--baseline", &old_profile)));
    Some(Advice { title: format!("to see which lines of {} have changed:", worst.key), commands })
}

/// The report's flags, for a platform that can make profiles.
fn on_qemu(report: &Report, project: &Project) -> Again {
    let mut again = report.again.clone();
    if project.platform(&report.platform).is_ok_and(|platform| platform.launch_for_observer().is_some()) {
        return again;
    }
    if let Some(place) = again.args.iter().position(|word| word == "--platform") {
        again.args.drain(place..again.args.len().min(place + 2));
    }
    again.args.extend(["--platform", "qemu"].map(str::to_owned));
    again
}
