//! Printing that outlives its reader: `head` may leave early, and that must not end or fail a run.

use std::fmt::Display;
use std::io::{self, Write};

pub fn say(text: impl Display) {
    let _ = writeln!(io::stdout().lock(), "{text}");
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// For output that a program reads: losing it is an error, unless the reader has left.
pub fn data(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> super::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(super::Diagnostic::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
