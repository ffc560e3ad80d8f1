//! Asks the preprocessor which parts of a source count, where the source does not compile and so has no object to ask.

use std::fs::{self, File};
use std::path::{Component, Path};

use super::Toolchain;
use super::compile::{Compiler, Flags};

/// The preprocessor stops at each header that it cannot find, so each costs one more run.
const MOST_MISSING_HEADERS: usize = 16;

impl Compiler {
    /// The lines of `source` that the compiler sees, with their macros expanded. A missing header counts as empty.
    /// It gives `None` where the preprocessor cannot tell.
    pub fn active_text(&self, toolchain: &Toolchain, source: &Path, flags: &Flags) -> Option<String> {
        let scratch = self.cache.scratch().ok()?;
        let empty_headers = scratch.path().join("empty");
        let output = scratch.path().join("out.i");
        for _ in 0..=MOST_MISSING_HEADERS {
            let printed = File::create(&output).ok();
            let finished = toolchain.run_printing_to(printed, &self.root, scratch.path(), |command| {
                command.args(flags.words()).arg("-idirafter").arg(&empty_headers).args(["-w", "-E"]).arg(source);
            });
            let complaints = finished.ok()?.output;
            let Some(header) = missing_header(&complaints) else {
                let is_sound = complaints.lines().all(|line| !line.contains("error: ") || line.contains("#error"));
                let text = String::from_utf8_lossy(&fs::read(&output).ok()?).into_owned();
                return own_lines(&text).filter(|_| is_sound);
            };
            let stand_in = empty_headers.join(header);
            fs::create_dir_all(stand_in.parent()?).ok()?;
            File::create(stand_in).ok()?;
        }
        None
    }
}

/// The header that the preprocessor missed, if its name stays within the folder where it is looked for.
fn missing_header(complaints: &str) -> Option<&Path> {
    let (_, rest) = complaints.split_once("fatal error: ")?;
    let header = Path::new(rest.split_once(": No such file")?.0);
    header.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)).then_some(header)
}

/// The lines that come from the source itself, which the first line marker names.
fn own_lines(preprocessed: &str) -> Option<String> {
    fn marked_file(line: &str) -> Option<&str> {
        let (_, rest) = line.strip_prefix("# ")?.split_once('"')?;
        Some(rest.rsplit_once('"')?.0)
    }
    let source = marked_file(preprocessed.lines().next()?)?;
    let mut is_own = true;
    let mut lines = String::new();
    for line in preprocessed.split_inclusive('\n') {
        match marked_file(line) {
            Some(file) => is_own = file == source,
            None if is_own => lines.push_str(line),
            None => {}
        }
    }
    Some(lines)
}
