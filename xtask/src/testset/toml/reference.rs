//! `reference = { … }`

use std::path::Path;
use std::sync::Arc;

use super::versions::{identifier, with_suffix};
use crate::base::{Location, Node, Result};
use crate::config::{Sources, read_headers, source_files};
use crate::spec::Reference;
use crate::testset::Variant;
use crate::testset::expression::{Names, Scope, Template};

pub enum WrittenReference {
    C { function: String, setup: Option<Template>, sources: Arc<Sources>, at: Location },
    Python(Arc<Path>),
}

impl WrittenReference {
    pub fn read(node: &Node, names: &Names) -> Result<Self> {
        if let Some(script) = node.table(&["c", "sources", "headers", "setup", "python"])?.get("python") {
            node.table(&["python"])?;
            return existing_file(script).map(|path| Self::Python(path.into()));
        }
        let table = node.map()?;
        let function = table.require("c")?;
        let sources = Sources {
            files: table.or_default("sources", source_files)?,
            headers: table.or_default("headers", read_headers)?,
            ..Sources::default()
        };
        Ok(Self::C {
            function: identifier(function)?,
            setup: table.optional("setup", |node| Template::read(node, names))?,
            sources: Arc::new(sources),
            at: function.at.clone(),
        })
    }

    pub fn resolve(&self, variant: &Variant, scope: &Arc<Scope>) -> Result<Reference> {
        match self {
            Self::C { function, setup, sources, at } => Ok(Reference::C {
                function: with_suffix(function, variant.base()),
                setup: setup.as_ref().map(|setup| setup.render(scope)).transpose()?,
                sources: sources.clone(),
                at: at.clone(),
            }),
            Self::Python(script) => Ok(Reference::Python { script: script.clone(), env: scope.to_json() }),
        }
    }
}

fn existing_file(node: &Node) -> Result<std::path::PathBuf> {
    let path = node.path()?;
    if path.is_file() { Ok(path) } else { Err(node.at.error(format!("there is no file {}", path.display()))) }
}
