//! Ctrl-C and SIGTERM, as a flag that every wait polls.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// The longest that anything blocks before it looks at the flag again.
pub const POLL: Duration = Duration::from_millis(50);

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From here on these signals no longer end the process: it winds down by itself.
pub fn catch() -> super::Result<()> {
    register().map_err(|error| super::Diagnostic::new(format!("cannot catch signals: {error}")))
}

fn register() -> std::io::Result<()> {
    [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize).map(drop))
}

/// The number of the signal that arrived, if one has.
pub fn signal() -> Option<u8> {
    u8::try_from(SIGNAL.load(Ordering::Relaxed)).ok().filter(|&number| number != 0)
}

pub fn requested() -> bool {
    signal().is_some()
}
