//! Prints in a way that outlives the reader: `head` may leave early, and that must not end or fail a run.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints a line on standard output.
pub fn say(text: impl Display) {
    let _ = writeln!(io::stdout().lock(), "{text}");
}

/// Prints a line on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// Prints output that a program reads. Losing that output is an error, unless the reader has left.
pub fn data(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> super::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(super::Diagnostic::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// As [`data`], for a text that is ready. A reader such as `head` may leave early without changing a gate's exit code.
pub fn data_text(text: &str) -> super::Result<()> {
    data(|out| out.write_all(text.as_bytes()))
}
