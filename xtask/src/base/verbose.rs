//! What `-v` shows on standard error: each command that is started, and why a file is compiled again.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{output, text};

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn turn_on() {
    IS_ON.store(true, Ordering::Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// Prints one line under `-v`. Without `-v`, the line is not even computed.
pub fn note(line: impl FnOnce() -> String) {
    if is_on() {
        output::note(text::printable(&line()));
    }
}

/// Prints a command under `-v`, quoted so that a shell would run it.
pub fn command(command: &Command) {
    note(|| {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        format!("$ {}", text::join(words.map(|word| text::shell_word(&word.to_string_lossy())), " "))
    });
}
