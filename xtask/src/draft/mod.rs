//! Drafts testsets by measuring their functions.
//!
//! A [`Model`] (`model`) is all that is known of how to call one function. `guess` makes a first model from the
//! prototype, with `hints` from the names and a choice of `initialiser`. A `prober` then runs the function in roomy
//! buffers, and each run gives a `sample`. `measure` improves the model in these steps:
//!
//! | Module | Finds |
//! |---|---|
//! | `start` | one call that works |
//! | `ranges` | the values that give results worth comparing |
//! | `variables` | which integers are sizes, which values they accept, and which must be equal |
//! | `survey` | the calls at many sizes, from which the next three learn |
//! | `reach` | how far the function reaches on any data |
//! | `conditions` | what else the sizes must satisfy |
//! | `lengths` | the direction of each array, and through `fit` the `formula` of its length |
//! | `sweep` | few cases that reach all that the probes have reached |
//! | `exact` | an exact reference that the function equals |
//! | `notes` | what a person should look at |
//!
//! `describe` turns a model into a `sheet` of keys. `testsets` merges the sheets of a `family` of versions where it can,
//! and renders them. `job` takes some families through all of this, and the `lab` builds and runs them.

mod conditions;
mod describe;
mod exact;
mod family;
mod fit;
mod formula;
mod guess;
mod hints;
mod initialiser;
mod job;
mod lab;
mod lengths;
mod measure;
mod model;
mod notes;
mod prober;
mod ranges;
mod reach;
mod sample;
mod sheet;
mod start;
mod survey;
mod sweep;
#[cfg(test)]
mod tests;
mod testsets;
mod variables;

pub use family::Family;
pub use job::{DraftedFunction, Drafter, Subject};
pub use lab::{Lab, LabTargets, Obstacle};
pub use testsets::{RenderedDraft, Surroundings, render_testsets, review_of};
