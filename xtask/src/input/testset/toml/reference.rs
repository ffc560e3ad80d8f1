//! The key `reference`, whose table says where a kernel's expected results come from.
//!
//! "A kind of reference" in docs/architecture.md has the steps for adding a kind.

use std::path::Path;
use std::sync::Arc;

use super::args::WrittenArg;
use super::case::Case;
use super::exact::WrittenExact;
use super::round_trip::WrittenRoundTrip;
use super::versions::{identifier, with_suffix};
use crate::base::{Diagnostic, Location, Node, Result, Table};
use crate::config::{Sources, read_headers, source_files};
use crate::input::testset::Context;
use crate::input::testset::expression::{Template, render_optional};
use crate::input::testset::names::Names;
use crate::spec::{CaseSpec, Reference};

/// The kinds of reference that a testset can name.
#[derive(Clone, Copy)]
enum Kind {
    C,
    Python,
    Rust,
    Exact,
    Vectors,
    Oracle,
    RoundTrip,
}

/// Each kind with the keys that it takes. The first of those keys chooses the kind.
const KINDS: &[(Kind, &[&str])] = &[
    (Kind::C, &["c", "sources", "headers", "setup"]),
    (Kind::Python, &["python"]),
    (Kind::Rust, &["rust"]),
    (Kind::Exact, WrittenExact::KEYS),
    (Kind::Vectors, &["vectors"]),
    (Kind::RoundTrip, WrittenRoundTrip::KEYS),
    (Kind::Oracle, &["platform", "device"]),
    (Kind::Oracle, &["device"]),
];

/// A reference as the testset has written it.
pub enum WrittenReference {
    C {
        function: String,
        setup: Option<Template>,
        sources: Arc<Sources>,
        at: Location,
    },
    Python(Arc<Path>),
    Exact(Box<WrittenExact>),
    RoundTrip(Box<WrittenRoundTrip>),
    /// A reference that is the same for every case, and asks nothing of the arguments.
    Constant(Reference),
}

impl WrittenReference {
    pub fn read(node: &Node, args: &[WrittenArg], names: &Names, context: &Context<'_>) -> Result<Self> {
        if let Ok(text) = node.text() {
            let error = || node.expected("a table").hint("the only other reference is \"none\"");
            return (text == "none").then_some(Self::Constant(Reference::None)).ok_or_else(error);
        }
        let all_keys: Vec<&str> = KINDS.iter().flat_map(|(_, keys)| keys.iter().copied()).collect();
        let table = node.table(&all_keys)?;
        let Some(&(kind, keys)) = KINDS.iter().find(|(_, keys)| table.get(keys[0]).is_some()) else {
            return Err(no_kind(&node.at));
        };
        if let Some(entry) = table.entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            return Err(entry.key_at.error(format!("`{}` has no meaning beside `{}`", entry.key, keys[0])));
        }
        let first_value = table.require(keys[0])?;
        Ok(match kind {
            Kind::C => read_c(first_value, table, names)?,
            Kind::Python => Self::Python(read_script(first_value)?),
            Kind::Rust => Self::Constant(read_rust(first_value, context)?),
            Kind::Exact => Self::Exact(Box::new(WrittenExact::read(table, names)?)),
            Kind::RoundTrip => Self::RoundTrip(Box::new(WrittenRoundTrip::read(table, args, names)?)),
            // Each golden vector later puts its own outputs in.
            Kind::Vectors => Self::Constant(Reference::Stored(Vec::new())),
            Kind::Oracle => Self::Constant(Reference::Oracle {
                platform: table.optional("platform", Node::string)?,
                device: table.optional("device", |node| context.project.device_name(node.text()?, &node.at))?,
                at: first_value.at.clone(),
            }),
        })
    }

    /// Gives the reference of `spec`. A kind that computes only some results takes the comparison off the others.
    pub fn resolve(&self, case: &Case<'_>, spec: &mut CaseSpec) -> Result<Reference> {
        let Case { variant, scope, .. } = *case;
        Ok(match self {
            Self::C { function, setup, sources, at } => Reference::C {
                function: with_suffix(function, variant.base()),
                setup: render_optional(setup, scope)?,
                sources: sources.clone(),
                at: at.clone(),
            },
            Self::Python(script) => Reference::Python { script: script.clone(), env: scope.to_json() },
            Self::Exact(exact) => Reference::Exact(exact.resolve(case, &spec.args)?),
            Self::RoundTrip(trip) => Reference::RoundTrip(trip.resolve(case, spec)?),
            Self::Constant(Reference::None) => {
                spec.compare_no_results();
                Reference::None
            }
            Self::Constant(reference) => reference.clone(),
        })
    }

    /// Refuses a case whose arguments do not suit its reference, such as an output of another length than the
    /// reference gives. The refusal points into the testset, and the stage `reference` relies on it.
    pub fn check(&self, spec: &CaseSpec) -> Result<()> {
        match self {
            Self::Exact(written) => written.check(spec),
            // These kinds are checked later, against what their code or their file gives.
            Self::C { .. } | Self::Python(_) | Self::Constant(_) => Ok(()),
            Self::RoundTrip(_) => Ok(()),
        }
    }

    /// The reference of a case in which the function must refuse its arguments. Only an oracle knows of refusals.
    pub fn for_refusal(&self) -> Reference {
        match self {
            Self::Constant(oracle @ Reference::Oracle { .. }) => oracle.clone(),
            _ => Reference::None,
        }
    }
}

fn no_kind(at: &Location) -> Diagnostic {
    let mut first_keys: Vec<String> = KINDS.iter().map(|(_, keys)| format!("`{}`", keys[0])).collect();
    let last = first_keys.pop().unwrap_or_default();
    at.error(format!("a reference needs one of {} and {last}", first_keys.join(", ")))
}

fn read_c(function: &Node, table: &Table, names: &Names) -> Result<WrittenReference> {
    Ok(WrittenReference::C {
        function: identifier(function)?,
        setup: Template::optional(table, "setup", names)?,
        sources: Arc::new(Sources {
            files: table.or_default("sources", source_files)?,
            headers: table.or_default("headers", read_headers)?,
            ..Sources::default()
        }),
        at: function.at.clone(),
    })
}

fn read_script(node: &Node) -> Result<Arc<Path>> {
    let path = node.path()?;
    if !path.is_file() {
        return Err(node.at.error(format!("there is no file {}", path.display())));
    }
    Ok(path.into())
}

fn read_rust(node: &Node, context: &Context<'_>) -> Result<Reference> {
    let name = node.text()?;
    if !context.rust_references.iter().any(|registered| registered == name) {
        let error = node.at.error(format!("no Rust reference named `{name}` is registered"));
        let error = error.hint("register it with `Plugin::reference` in an xtask, and run `cargo xtask`");
        return Err(error.suggest(name, context.rust_references));
    }
    Ok(Reference::Rust { name: name.into(), at: node.at.clone() })
}
