//! The name by which a reference or a key points at one of the kernel's arguments.

use crate::base::{Location, Node, Result};
use crate::spec::Arg;

pub struct ArgName {
    name: String,
    pub at: Location,
}

impl ArgName {
    pub fn read(node: &Node) -> Result<Self> {
        Ok(Self { name: node.string()?, at: node.at.clone() })
    }

    /// A name that stands at `at` as a key.
    pub fn new(name: &str, at: &Location) -> Self {
        Self { name: name.to_owned(), at: at.clone() }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name
    }

    /// Finds the argument among those of one case. Versions differ in their arguments, so this cannot be done earlier.
    pub fn index_in(&self, args: &[Arg]) -> Result<usize> {
        self.index_or_suggest(args, &[])
    }

    /// Like [`Self::index_in`], for a key that also takes some `keywords` in place of a name.
    pub fn index_or_suggest(&self, args: &[Arg], keywords: &[&str]) -> Result<usize> {
        if let Some(index) = args.iter().position(|arg| *arg.name == self.name) {
            return Ok(index);
        }
        let error = self.at.error(format!("there is no argument `{}`", self.name));
        let names = args.iter().map(|arg| &*arg.name);
        Err(error.suggest(&self.name, names.chain(keywords.iter().copied())))
    }
}
