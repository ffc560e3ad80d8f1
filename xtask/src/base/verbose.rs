//! Under `-v`, standard error shows each command that is started, and why a file is compiled.

use std::ffi::OsStr;
use std::path::Path;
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

/// What `-v` shows together with a command.
#[derive(Default)]
pub struct Context<'a> {
    /// A line that says why the command runs.
    pub reason: Option<&'a str>,
    /// A temporary folder that the command writes in. Whoever repeats the command must make that folder again.
    pub scratch: Option<&'a Path>,
}

impl<'a> Context<'a> {
    pub fn in_scratch(reason: &'a str, scratch: &'a Path) -> Self {
        Self { reason: Some(reason), scratch: Some(scratch) }
    }
}

/// Prints a command under `-v`. The reason is printed in the same write, so that no other thread comes between.
pub fn command(command: &Command, context: &Context<'_>) {
    note(|| match context.reason {
        Some(reason) => format!("{reason}\n$ {}", shell_line(command, context.scratch)),
        None => format!("$ {}", shell_line(command, context.scratch)),
    });
}

/// A line with which a shell in the current folder would run `command`.
fn shell_line(command: &Command, scratch: Option<&Path>) -> String {
    let mut steps = Vec::new();
    if let Some(scratch) = scratch {
        steps.push(format!("mkdir -p {}", quoted(scratch)));
    }
    if let Some(folder) = command.get_current_dir()
        && std::env::current_dir().ok().as_deref() != Some(folder)
    {
        steps.push(format!("cd {}", quoted(folder)));
    }
    let mut words = environment_words(command);
    words.push(quoted(command.get_program()));
    words.extend(command.get_args().map(quoted));
    steps.push(words.join(" "));
    steps.join(" && ")
}

/// The words before a program that give it the environment of `command`.
fn environment_words(command: &Command) -> Vec<String> {
    let mut removals = Vec::new();
    let mut assignments = Vec::new();
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => assignments.push(format!("{}={}", name.display(), quoted(value))),
            None if std::env::var_os(name).is_some() => removals.push(format!("-u {}", quoted(name))),
            None => {}
        }
    }
    if !removals.is_empty() {
        removals.insert(0, "env".to_owned());
    }
    [removals, assignments].concat()
}

fn quoted(word: impl AsRef<OsStr>) -> String {
    text::shell_word(&word.as_ref().to_string_lossy())
}
