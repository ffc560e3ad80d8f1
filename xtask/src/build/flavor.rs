//! A [`Flavor`] tells two builds of the same function for the same device apart.

use super::{Instrument, Overlay};

/// One way of building the user's code. The default is the code as it stands, with no instrumentation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Flavor {
    pub instrument: Instrument,
    pub overlay: Overlay,
}

impl Flavor {
    pub fn instrumented(instrument: Instrument) -> Self {
        Self { instrument, overlay: Overlay::default() }
    }
}
