//! Searches for inputs on which a kernel fails, beyond those that its testset lists. docs/fuzzing.md has the rules.
//!
//! - What can be tried: a test's `space` has a `variable` for each sweep, and resolves a point into a shape. A
//!   `candidate` is a shape with a variation. `departure` says how a candidate lies outside what the testset lists.
//! - Where candidates come from: `seeds` are the sweep and the corners, `vary` changes a member of the `corpus`,
//!   `comparisons` puts compared values into the inputs, `frontier` grows the sizes, and `exhaustive` counts through
//!   all inputs. `supply` mixes those, by throws of the `dice` and within the estimates of `cost`.
//! - What becomes of them: the `runner` gives candidates to an executor. A failure with a new `symptom` goes through
//!   `shrink`, and becomes a `discovery`. `store` keeps the corpus for the next search.
//!
//! A [`Search`] (`search`) does all that for one test, and a [`Campaign`] (`campaign`) shares the time out among the
//! searches. No choice within a search depends on a clock, unless a reference hangs. `explore` prepares the
//! short searches of the stage `mutate`.

mod campaign;
mod candidate;
mod comparisons;
mod corpus;
mod cost;
mod departure;
mod dice;
mod discovery;
mod exhaustive;
mod explore;
mod frontier;
mod runner;
mod search;
mod seeds;
mod shrink;
mod space;
mod store;
mod supply;
mod symptom;
mod vary;

pub use campaign::{Campaign, CampaignLimits, CampaignTally};
pub use departure::Departure;
pub use discovery::{Discovery, distinct};
pub use exhaustive::Completeness;
pub use explore::Explored;
pub use runner::Control;
pub use search::{Search, SearchSettings, SearchSummary};
