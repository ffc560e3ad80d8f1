//! Turns a run's results into terminal text, JSON, JUnit XML, CSV, annotations and an HTML page.
//!
//! `model` has the [`Report`], from which every other form is made. `warnings` and `rerun` have two of its parts: what
//! a run that passes should still say, and what `--rerun-failed` needs. `merge` joins the reports of shards, if their
//! `origin`s agree.
//!
//! `folder` writes a report's files, with `junit`, `bench_csv`, `footprints` and `lcov`. The other forms are
//! `terminal`, `github` and `page`. They show a case as its `failure_block`, and show only one of the cases that
//! `grouping` finds alike. A `race` puts the implementations of one function side by side.
//! `known_failures` writes a report's failures into the project's settings, and `bench` reads CSV files back.
//! `mutants` has the file that `mutate` adds.

pub mod bench;
mod bench_csv;
mod corners;
mod failure_block;
mod folder;
mod footprints;
mod github;
mod grouping;
mod junit;
mod known_failures;
mod lcov;
mod merge;
mod model;
mod mutants;
mod origin;
pub mod page;
pub mod race;
mod rerun;
mod terminal;
#[cfg(test)]
mod tests;
mod warnings;

pub use failure_block::{Again, failure_block};
pub use folder::{PAGE, retire};
pub use github::{Actions, Annotation};
pub use grouping::alike_findings;
pub use known_failures::write_known_failures;
pub use merge::{ShardRecord, merge};
pub use model::{Issue, Report};
pub use mutants::{merge_mutants, read_mutants, write_mutants};
pub use origin::Origin;
pub use rerun::{Conditions, Failures};
pub use terminal::{
    DraftProgress, DraftRow, ProfileView, Progress, ProgressLine, draft_table, fuzz_summary, mutation_summary,
    search_warnings, summary, tally, tally_line,
};
pub use warnings::{Observations, known_tallies};
