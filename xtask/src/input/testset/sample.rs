//! Reads a testset from text, for unit tests.

use std::sync::Arc;

use super::load::Testsets;
use super::{Context, discover, load_all};
use crate::config::{ConfigValues, Project};
use crate::input::headers::{Audience, Headers};
use crate::input::python::Python;

/// Loads `text` as the testset `dsp/scale` of an empty project. A Rust reference named `model` counts as registered.
pub fn load(text: &str) -> (Project, Testsets) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("crosscheck.toml"), "").unwrap();
    std::fs::create_dir_all(folder.path().join("dsp/scale")).unwrap();
    std::fs::write(folder.path().join("dsp/scale/testset.toml"), text).unwrap();
    let project = Project::find(folder.path()).unwrap();
    let platform = project.platform("qemu").unwrap();
    let devices: Vec<_> = project.devices(&platform).unwrap().into_iter().map(Arc::new).collect();
    let context = Context {
        project: &project,
        platform: &platform,
        devices: &devices,
        config: &ConfigValues::read(&[], &[]).unwrap(),
        python: &Arc::new(Python::new(&project)),
        headers: &Arc::new(Headers::new(&project, Vec::new(), Audience::of(&platform, &devices[0]))),
        rust_references: &["model".to_owned()],
        fuzz_folder: None,
        seed: 0,
    };
    let testsets = load_all(discover(&project, &project.testsets).unwrap(), &context);
    (project, testsets)
}
