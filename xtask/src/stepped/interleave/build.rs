//! Builds the program of an interleaving test.

use std::sync::Arc;

use minijinja::context;

use crate::base::Result;
use crate::build::{Builder, Built, Request, Role, Target};
use crate::codegen::render;
use crate::config::Sources;
use crate::plan::TestInfo;
use crate::spec::Signature;
use crate::spec::stepped::Interleaving;

/// The harness only boots the program. The stub never runs: it is there to bring the function and the hooks in.
pub fn build_interleaving(target: &Target<'_>, test: &TestInfo, rules: &Interleaving) -> Result<Built> {
    let testset = &test.testset;
    let mut sources = Sources::clone(&testset.sources);
    sources.flags.extend(rules.optimize.split_whitespace().map(str::to_owned));
    let signature = Signature {
        symbol: test.variant.function.clone(),
        setup: Some(render("hooks.c", context! {})?),
        ..Signature::default()
    };
    let request = Request {
        testset: &testset.id,
        own: Arc::new(sources),
        signatures: &[signature],
        role: Role::Kernel { versions: Vec::new() },
    };
    let mut built = Builder::build(target, &[request]).remove(0);
    if let Err(finding) = &mut built.program {
        Arc::make_mut(finding).source.get_or_insert_with(|| (&testset.at).into());
    }
    Ok(built)
}
