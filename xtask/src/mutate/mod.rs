//! Plants small faults in the user's C, and finds out which of them the testsets catch. docs/mutation.md has the rules.
//!
//! - What can be planted: `parse` reads a file's `plain_text`, and finds the `changes` that each node allows. `sources`
//!   holds all the files, and follows macros to where they are used. `changed_lines` serves `--in-diff`.
//! - What reaches it: the `suite` keeps the runs that pass, and repeats them once on a build with `probes`.
//! - What becomes of it: a `trial` builds one mutant and runs it, and `advice` searches for what would catch it.
//!
//! A [`MutationRun`] (`run`) does all that, and gives the [`Mutants`] of `model`.

mod advice;
mod changed_lines;
mod changes;
mod model;
mod parse;
mod plain_text;
mod probes;
mod run;
mod sources;
mod suite;
mod trial;

pub use changed_lines::Revision;
pub use model::{Mutant, MutantStatus, Mutants, Score};
pub use run::{MutantChoice, Mutated, MutationRun};
