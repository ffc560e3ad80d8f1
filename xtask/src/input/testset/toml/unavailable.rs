//! A kernel's testset that `requires` a file which does not exist.
//!
//! The rest of such a testset is not read, since it may well name that file. Each of its tests has one skipped case.

use std::path::PathBuf;
use std::sync::Arc;

use super::versions::read_variants;
use crate::base::{Location, NodeValue, Result, Table, files};
use crate::config::CornerSettings;
use crate::input::testset::{
    Axis, Context, ExpectedError, Found, FuzzLimits, KernelTestset, SavedInputs, TestsetInfo, Variant,
};
use crate::spec::{CaseSpec, Point};

pub struct UnavailableTestset {
    info: Arc<TestsetInfo>,
    /// The missing file, and the name that messages give it.
    missing: [PathBuf; 1],
    name: String,
    fuzz_limits: FuzzLimits,
    saved_inputs: SavedInputs,
}

impl UnavailableTestset {
    /// Gives nothing if the testset has all the files that it requires.
    pub fn read(found: &Found, table: &Table, context: &Context<'_>) -> Result<Option<Self>> {
        let mut required = Vec::new();
        for item in table.or_default("requires", |node| node.list())? {
            if let NodeValue::Table(file) = &item.value {
                required.push(file.only(&["file"])?.require("file")?.path()?);
            }
        }
        let Some(missing) = required.into_iter().find(|path| !path.exists()) else { return Ok(None) };
        let info = TestsetInfo {
            id: found.id.clone(),
            at: table.require("function")?.at.clone(),
            sources: Arc::default(),
            requires: Vec::new(),
            variants: read_variants(table, context.project)?,
        };
        Ok(Some(Self {
            info: Arc::new(info),
            name: files::relative(&missing, &context.project.root),
            missing: [missing],
            fuzz_limits: FuzzLimits::default(),
            saved_inputs: SavedInputs::default(),
        }))
    }
}

impl KernelTestset for UnavailableTestset {
    fn info(&self) -> &Arc<TestsetInfo> {
        &self.info
    }

    fn missing_file(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn axes(&self, _: &Variant) -> Result<Vec<Axis>> {
        Ok(Vec::new())
    }

    fn resolve_unvaried(&self, _: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        vec![Ok(CaseSpec::without_arguments()); points.len()]
    }

    fn condition_at(&self) -> Option<&Location> {
        None
    }

    fn rules_out(&self, _: &Variant, _: &Point) -> bool {
        false
    }

    fn fuzz_limits(&self) -> &FuzzLimits {
        &self.fuzz_limits
    }

    fn saved_inputs(&self) -> &SavedInputs {
        &self.saved_inputs
    }

    fn expected_error(&self) -> Option<&ExpectedError> {
        None
    }

    /// `watch` then notices when the file comes.
    fn vector_files(&self) -> &[PathBuf] {
        &self.missing
    }

    fn corner_settings(&self) -> Option<&CornerSettings> {
        None
    }
}
