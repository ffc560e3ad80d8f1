//! `reference = { … }`

use std::sync::Arc;

use super::versions::{identifier, with_suffix};
use crate::base::{Location, Node, Result};
use crate::config::{Sources, read_headers, source_files};
use crate::spec::Reference;
use crate::testset::Variant;
use crate::testset::expression::{Names, Scope, Template};

pub enum WrittenReference {
    C { function: String, setup: Option<Template>, sources: Arc<Sources>, at: Location },
}

impl WrittenReference {
    pub fn read(node: &Node, names: &Names) -> Result<Self> {
        let table = node.table(&["c", "sources", "headers", "setup"])?;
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
        }
    }
}
