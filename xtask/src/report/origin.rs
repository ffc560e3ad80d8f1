//! What a shard was built from and judged by, beyond its plan. Only shards that agree on it can be merged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The hashes of what a shard depends on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The hash of the platform's settings.
    pub platform: String,
    /// The hash of each device of the whole plan, by name.
    pub devices: BTreeMap<String, String>,
    /// The hash of the known failures and the suppressions.
    pub excuses: String,
    /// The hash of all the sources, references and vectors that the whole plan lists.
    pub listed: String,
    /// The hashes of the listed files, the headers near them, and what else the shard has read. The paths start at the
    /// project's root.
    pub files: BTreeMap<String, String>,
}

/// The first key that both have, with different values.
fn first_difference<'a>(own: &'a BTreeMap<String, String>, other: &BTreeMap<String, String>) -> Option<&'a String> {
    own.keys().find(|key| other.get(*key).is_some_and(|value| *value != own[*key]))
}

impl Origin {
    /// What this shard had that `other` had not, in words that follow "was run with".
    pub fn difference(&self, other: &Self) -> Option<String> {
        if let Some(device) = first_difference(&self.devices, &other.devices) {
            Some(format!("other settings for the device {device}"))
        } else if self.platform != other.platform {
            Some("other settings for the platform".to_owned())
        } else if self.excuses != other.excuses {
            Some("other known failures or suppressions".to_owned())
        } else if let Some(file) = first_difference(&self.files, &other.files) {
            Some(format!("another {file}"))
        } else if self.listed != other.listed {
            Some("other sources".to_owned())
        } else {
            None
        }
    }
}
