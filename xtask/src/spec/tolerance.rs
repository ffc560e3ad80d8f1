//! How far a result may lie from the expected value.

use serde::{Deserialize, Serialize};

/// The amounts `abs`, `rel` and `ulp` add up. The default tolerance asks for an exact match.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tolerance {
    pub abs: f64,
    /// A share of the expected value's magnitude.
    pub rel: f64,
    /// Units in the last place.
    pub ulp: f64,
    /// The least signal-to-noise ratio of the whole array.
    pub snr_db: Option<f64>,
    /// PULP-DSP's rules: an integer's slack is rounded up and reaches around the type's wrap, and -0.0 equals 0.0.
    pub is_pulp_dsp: bool,
}

impl Tolerance {
    pub fn is_exact(&self) -> bool {
        !self.has_slack_per_element() && self.snr_db.is_none()
    }

    /// Whether any of `abs`, `rel` and `ulp` is given.
    pub fn has_slack_per_element(&self) -> bool {
        self.abs != 0.0 || self.rel != 0.0 || self.ulp != 0.0
    }
}
