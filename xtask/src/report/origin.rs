//! What a shard was built from and judged by, beyond its plan. Only shards that agree on it can be merged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Each value is a hash.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    pub platform: String,
    /// By name, every device of the whole plan.
    pub devices: BTreeMap<String, String>,
    /// The known failures and the suppressions.
    pub excuses: String,
    /// All the sources, references and vectors that the whole plan lists.
    pub listed: String,
    /// By path from the project's root: the listed files, the headers near them, and what else the shard has read.
    pub files: BTreeMap<String, String>,
}

/// The first key that both have, with different values.
fn first_difference<'a>(own: &'a BTreeMap<String, String>, other: &BTreeMap<String, String>) -> Option<&'a String> {
    own.iter().find(|(key, value)| other.get(*key).is_some_and(|theirs| theirs != *value)).map(|(key, _)| key)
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
