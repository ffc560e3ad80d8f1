//! Writes what `bench race` prints.

use std::path::Path;

use super::standings::{Race, Standing};
use crate::report::bench::{Document, Format};

/// The entrant's name and its course are text.
const TEXT_COLUMNS: usize = 2;

/// `folder` holds the run's reports.
pub fn race_page(folder: &Path, races: &[Race], format: Format) -> String {
    let mut document = Document::new(format);
    document.notes([format!("run: {}", folder.display())]);
    for race in races {
        document.notes([format!("{}, in {}:", race.title(), race.unit)]);
        let largest = race.largest_size();
        let at_largest = largest.map(|(axis, size)| format!("at {axis}={size}")).unwrap_or_default();
        let per_op = format!("{}/op", race.unit);
        let header = [
            race.noun,
            "",
            "speed-up",
            &at_largest,
            &per_op,
            "code_bytes",
            "data_bytes",
            "stack_bytes",
            "cases",
            "failed",
        ];
        let line = |(index, standing)| line(standing, race.course_of(index), largest.map(|(_, size)| size));
        document.table(&header, TEXT_COLUMNS, &Vec::from_iter(race.standings.iter().enumerate().map(line)));
        document.notes(race.conclusions());
    }
    if races.is_empty() {
        document.notes([
            "nothing to race: that takes two versions or two devices, with passing cases and counts".to_owned()
        ]);
    }
    document.finish()
}

fn line(standing: &Standing, course: String, largest_size: Option<f64>) -> Vec<String> {
    let cell = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let ratio = |ratio: Option<f64>| ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
    vec![
        standing.name.clone(),
        course,
        ratio(standing.speed_up),
        ratio(largest_size.and_then(|size| standing.speed_up_at(size))),
        ratio(standing.cost_per_op),
        cell(standing.sizes.code_bytes),
        cell(standing.sizes.data_bytes),
        cell(standing.sizes.stack_bytes.map(u64::from)),
        standing.paired.to_string(),
        cell(Some(standing.failed as u64).filter(|&failed| failed > 0)),
    ]
}

impl Race {
    pub fn title(&self) -> String {
        format!("{}, {}", self.testset, self.ground)
    }

    /// The lines below a race's table, which name only entrants without a failed case.
    pub fn conclusions(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.leaders().map(|leaders| format!("fastest: {leaders}")));
        let bytes_of = |standing: &Standing| Some(standing.sizes.code_bytes? + standing.sizes.data_bytes?);
        let sized = self.sound_entrants().filter_map(|standing| Some((bytes_of(standing)?, &standing.stem)));
        if let Some((bytes, name)) = sized.min_by_key(|&(bytes, _)| bytes) {
            lines.push(format!("smallest: {name}, with {bytes} bytes of code and data"));
        }
        let mut failing =
            Vec::from_iter(self.standings.iter().filter(|one| one.failed > 0).map(|one| one.stem.as_str()));
        failing.dedup();
        if !failing.is_empty() {
            lines.push(format!("out of the running, since cases have failed: {}", failing.join(", ")));
        }
        lines
    }
}
