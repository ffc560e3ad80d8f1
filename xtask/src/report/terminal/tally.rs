//! Puts the number of cases of each status into words.

use crate::base::text;
use crate::judge::Status;

/// Gives words such as "3 passed, 1 timed out". Only the passed cases are named even when there are none.
pub fn tally(count_of: impl Fn(Status) -> usize) -> String {
    let mut parts = Vec::new();
    for status in Status::ALL {
        let count = count_of(status);
        if count == 0 && status != Status::Passed {
            continue;
        }
        let name = status.name().replace('_', " ");
        let is_noun = matches!(status, Status::Error | Status::KnownFailure);
        parts.push(if is_noun { text::count(count, &name) } else { format!("{count} {name}") });
    }
    parts.join(", ")
}
