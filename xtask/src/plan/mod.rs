//! Turns testsets and a selection into a [`Plan`]: tests, and their cases with stable ids.
//!
//! The [`Planner`] chooses the points of each test's sweeps, and tries every point before anything is built. So a
//! mistake in a testset shows at once, as a [`PlanningIssue`]. Nothing here touches the outside.
//!
//! Corners and searches also leave the sweeps. `variable` has the values that they may give a variable, and
//! `vector_sizes` the sizes that matter on a device with vectors.

mod case;
mod contract;
mod corners;
mod kernel;
mod model;
mod outline;
mod overrides;
mod planner;
mod run_platforms;
mod selection;
mod shard;
mod stepped;
mod test;
#[cfg(test)]
mod tests;
mod variable;
mod vector_sizes;

pub use case::{Case, CaseId, Skip, SkipReason};
pub use corners::cost_of_corner_run;
pub use kernel::check_memory;
pub use model::{Plan, PlanningIssue};
pub use overrides::Override;
pub use planner::Planner;
pub use run_platforms::RunPlatforms;
pub use selection::Selection;
pub use shard::{Shard, WholePlan};
pub use test::{CReference, InstructionTest, InterleavingTest, KernelTest, Site, Test, TestInfo, TestKind};
pub use variable::Variable;
pub use vector_sizes::{VectorSize, vector_sizes};
