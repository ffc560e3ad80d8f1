//! Turns Ctrl-C, SIGTERM and SIGHUP into a flag that every wait polls.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{Diagnostic, Result};

/// The longest that anything blocks before it looks at the flag again.
pub const POLL: Duration = Duration::from_millis(50);

/// The number of the last signal, or 0 before the first.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Keeps the signals from ending the process, which from here on winds down by itself.
pub fn catch() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize)
            .map_err(|error| Diagnostic::new(format!("cannot catch signals: {error}")))?;
    }
    Ok(())
}

/// The number of the signal that arrived, if one has.
pub fn signal() -> Option<u8> {
    u8::try_from(SIGNAL.load(Ordering::Relaxed)).ok().filter(|&number| number != 0)
}

pub fn requested() -> bool {
    signal().is_some()
}
