//! A [`Flavor`] tells two builds of the same function for the same device apart.

use super::Instrument;

/// One way of building the user's code. The default is the code as it stands, with no instrumentation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Flavor {
    pub instrument: Instrument,
}

impl Flavor {
    pub fn instrumented(instrument: Instrument) -> Self {
        Self { instrument }
    }
}
