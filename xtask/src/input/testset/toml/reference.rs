//! `reference = { … }`

use std::path::Path;
use std::sync::Arc;

use super::exact::WrittenExact;
use super::versions::{identifier, with_suffix};
use crate::base::{Location, Node, Result};
use crate::config::{Sources, read_headers, source_files};
use crate::input::testset::expression::{Names, Scope, Template};
use crate::input::testset::{Context, Variant};
use crate::spec::{Arg, Reference};

pub enum WrittenReference {
    C {
        function: String,
        setup: Option<Template>,
        sources: Arc<Sources>,
        at: Location,
    },
    Python(Arc<Path>),
    Exact(Box<WrittenExact>),
    /// The same for every case.
    Fixed(Reference),
}

/// The keys of each kind. The first says which it is.
const KINDS: &[&[&str]] = &[
    &["c", "sources", "headers", "setup"],
    &["python"],
    &["rust"],
    WrittenExact::KEYS,
    &["vectors"],
    &["platform", "device"],
    &["device"],
];

impl WrittenReference {
    pub fn read(node: &Node, names: &Names, context: &Context<'_>) -> Result<Self> {
        let table = node.table(&KINDS.concat())?;
        let Some((keys, head)) = KINDS.iter().find_map(|keys| Some((keys, table.get(keys[0])?))) else {
            return Err(node
                .at
                .error("a reference needs one of `c`, `python`, `rust`, `exact`, `vectors`, `platform` and `device`"));
        };
        if let Some(entry) = table.entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            return Err(entry.key_at.error(format!("`{}` has no meaning beside `{}`", entry.key, keys[0])));
        }
        Ok(match keys[0] {
            "c" => Self::C {
                function: identifier(head)?,
                setup: table.optional("setup", |node| Template::read(node, names))?,
                sources: Arc::new(Sources {
                    files: table.or_default("sources", source_files)?,
                    headers: table.or_default("headers", read_headers)?,
                    ..Sources::default()
                }),
                at: head.at.clone(),
            },
            "python" if head.path()?.is_file() => Self::Python(head.path()?.into()),
            "python" => return Err(head.at.error(format!("there is no file {}", head.path()?.display()))),
            "rust" if context.rust_references.iter().any(|name| head.text().is_ok_and(|text| text == name)) => {
                Self::Fixed(Reference::Rust { name: head.text()?.into(), at: head.at.clone() })
            }
            "rust" => {
                let error = head.at.error(format!("no Rust reference named `{}` is registered", head.text()?));
                let error = error.hint("register it with `Plugin::reference` in an xtask, and run `cargo xtask`");
                return Err(error.suggest(head.text()?, context.rust_references));
            }
            "exact" => Self::Exact(Box::new(WrittenExact::read(table, names)?)),
            // Each vector puts its own outputs in.
            "vectors" => Self::Fixed(Reference::Stored(Vec::new())),
            _ => Self::Fixed(Reference::Oracle {
                platform: table.optional("platform", Node::string)?,
                device: table.optional("device", |node| context.project.device_name(node.text()?, &node.at))?,
                at: head.at.clone(),
            }),
        })
    }

    pub fn resolve(&self, variant: &Variant, scope: &Arc<Scope>, args: &[Arg]) -> Result<Reference> {
        Ok(match self {
            Self::C { function, setup, sources, at } => Reference::C {
                function: with_suffix(function, variant.base()),
                setup: setup.as_ref().map(|setup| setup.render(scope)).transpose()?,
                sources: sources.clone(),
                at: at.clone(),
            },
            Self::Python(script) => Reference::Python { script: script.clone(), env: scope.to_json() },
            Self::Exact(exact) => Reference::Exact(exact.resolve(variant, scope, args)?),
            Self::Fixed(reference) => reference.clone(),
        })
    }
}
