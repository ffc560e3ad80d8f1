//! Asks the preprocessor which parts of a source count, where the source does not compile and so has no object to ask.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Component, Path};

use super::compile::{Compilation, Compiler};
use super::family::Preprocessed;
use crate::base::process::RunOptions;
use crate::base::verbose;

/// The preprocessor stops at each header that it cannot find, so each such header costs one more run.
const MOST_MISSING_HEADERS: usize = 16;

/// The lines of the source that the compiler sees, with their macros expanded. A missing header counts as empty.
/// Gives `None` where the preprocessor cannot tell.
pub fn active_text(compiler: &Compiler, job: &Compilation<'_>) -> Option<String> {
    let scratch = compiler.cache.scratch().ok()?;
    let empty_headers = scratch.path().join("empty");
    let output = scratch.path().join("out.i");
    let toolchain = job.toolchain;
    let mut args: Vec<OsString> = job.flags.words().into_iter().map(Into::into).collect();
    args.extend(toolchain.family.preprocess_flags(&empty_headers));

    let reason = format!("preprocessing {}, to see what it defines", compiler.name_of(job.source));
    for _ in 0..=MOST_MISSING_HEADERS {
        let mut command = toolchain.command(&compiler.root, scratch.path()).ok()?;
        command.args(&args).arg(job.source);
        let verbose = verbose::Context::in_scratch(&reason, scratch.path());
        let finished =
            toolchain.run(command, RunOptions { is_brief: false, stdout: File::create(&output).ok(), verbose }).ok()?;
        match toolchain.family.read_preprocessor_messages(&finished.output) {
            Preprocessed::Whole => return own_lines(&String::from_utf8_lossy(&fs::read(&output).ok()?)),
            Preprocessed::MissingHeader(header) => make_empty_header(&empty_headers, &header)?,
            Preprocessed::Unsound => return None,
        }
    }
    None
}

/// Makes an empty file for `header` in `folder`. A name that would lead out of the folder gives `None`.
fn make_empty_header(folder: &Path, header: &Path) -> Option<()> {
    if !header.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return None;
    }
    let path = folder.join(header);
    fs::create_dir_all(path.parent()?).ok()?;
    File::create(path).ok()?;
    Some(())
}

/// The file that `line` names, if the line is a line marker such as `# 1 "a.c"`.
fn marked_file(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix("# ")?.split_once('"')?;
    let (file, _) = rest.rsplit_once('"')?;
    Some(file)
}

/// The lines that come from the source itself, which the first line marker names.
fn own_lines(preprocessed: &str) -> Option<String> {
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
