//! Checks the names in an expression when its file is read. Otherwise a mistyped name in a comparison would just be
//! unequal, and nobody would notice.

use std::collections::HashSet;
use std::sync::Arc;

use minijinja::Value;

use super::language::is_function;
use super::scope::config_value;
use crate::base::{Diagnostic, Location, Result};
use crate::config::{ConfigValues, Mentions};
use crate::input::headers::Constants;

/// The names that an expression may mention, beside the language's own functions.
#[derive(Clone)]
pub struct Names {
    known: Vec<String>,
    /// The constants of the testset's headers. A variable may take the name of one.
    pub constants: Arc<Constants>,
    /// The scalar arguments, which only a `range` may mention.
    pub scalar_args: Vec<String>,
    config: Value,
    /// The keys of `--config` that some expression mentions. The run warns of the other keys.
    config_mentions: Mentions,
    /// Why fewer names are known here than a user may expect.
    restriction: Option<&'static str>,
}

impl Names {
    pub fn new(config: &ConfigValues, known: &[&str]) -> Self {
        Self {
            known: known.iter().map(|&name| name.to_owned()).collect(),
            constants: Arc::default(),
            scalar_args: Vec::new(),
            config: config_value(config),
            config_mentions: config.mentions.clone(),
            restriction: None,
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.known.iter().any(|known| known == name)
    }

    pub fn add(&mut self, name: &str) {
        self.known.push(name.to_owned());
    }

    /// Makes a copy that knows `more` too.
    pub fn and(&self, more: &[&str]) -> Self {
        let mut names = self.clone();
        for name in more {
            names.add(name);
        }
        names
    }

    /// Makes a copy whose error for an unknown name also states `restriction`.
    pub fn restricted(&self, restriction: &'static str) -> Self {
        Self { restriction: Some(restriction), ..self.clone() }
    }

    /// Checks the dotted paths, such as `config.unroll`, that the expression `written` uses.
    pub fn check(&self, used_paths: HashSet<String>, written: &str, at: &Location) -> Result<()> {
        let mut used_paths: Vec<String> = used_paths.into_iter().collect();
        used_paths.sort();
        let handles_absence = written.contains("default") || written.contains("defined");
        for path in &used_paths {
            let name = path.split('.').next().unwrap_or("");
            if !self.contains(name) && !is_function(name) && !self.constants.contains_key(name) {
                return Err(self.unknown_name(name, at));
            }
            if name == "config" {
                self.config_mentions.add(path);
                if !handles_absence && !self.config_has(path) {
                    return Err(unknown_config_key(path, at));
                }
            }
        }
        Ok(())
    }

    fn config_has(&self, path: &str) -> bool {
        let mut value = self.config.clone();
        for key in path.split('.').skip(1) {
            match value.get_attr(key) {
                Ok(inner) if !inner.is_undefined() => value = inner,
                _ => return false,
            }
        }
        true
    }

    fn unknown_name(&self, name: &str, at: &Location) -> Diagnostic {
        let mut error = at.narrowed_to(name).error(format!("unknown name `{name}`"));
        // The headers have too many constants to list, so only those that start alike are candidates.
        let start = name.split_inclusive('_').next().filter(|start| start.ends_with('_'));
        let constants = self.constants.keys().filter(|constant| start.is_some_and(|start| constant.starts_with(start)));
        error = error.suggest(name, self.known.iter().chain(constants));
        if let Some(restriction) = self.restriction {
            let suggestion = error.hint.unwrap_or_default();
            error.hint = Some(format!("{restriction}; {suggestion}"));
        }
        error
    }
}

fn unknown_config_key(path: &str, at: &Location) -> Diagnostic {
    let key = path.trim_start_matches("config.");
    let error = at.narrowed_to(path).error(format!("unknown name `{path}`"));
    error.hint(format!("pass --config {key}=VALUE, or write `{path} | default(VALUE)`"))
}
