//! What decides whether a case can run, besides the case itself: the run's platform and its oracles.

use std::sync::Arc;

use super::Site;
use crate::base::Result;
use crate::config::{PlatformConfig, Project};

pub struct RunPlatforms<'a> {
    /// The platform that runs the kernels under test.
    pub platform: &'a PlatformConfig,
    /// The names of the platforms of `--oracle`.
    pub oracles: &'a [String],
    /// The project describes the other platforms and their devices.
    pub project: &'a Project,
}

impl RunPlatforms<'_> {
    pub(super) fn site(&self, platform: PlatformConfig, device: &str) -> Result<Site> {
        let device = self.project.device(device, &platform)?;
        Ok(Site { platform: Arc::new(platform), device: Arc::new(device) })
    }
}
