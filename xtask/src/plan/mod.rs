//! Testsets and a selection become tests and cases with stable ids. Nothing here touches the outside.

mod expand;
mod model;
mod planner;
mod selection;
mod shard;
mod stepped;

pub use model::{Case, CaseId, Oracle, Plan, PlanningIssue, Skip, SkipReason, Test};
pub use planner::Planner;
pub use selection::{Override, Selection};
pub use shard::{Shard, Whole};
