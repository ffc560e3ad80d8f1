//! The ways of choosing cases. Each driver gives its cases to an executor, and leaves their verdicts to that.
//!
//! - `batch` runs every case of a built plan, on all threads. `schedule` shares the kernels' cases out for it, and
//!   `kernels` and `stepped` do one thread's share of each kind of test.
//! - `corners` runs a case that has passed again, on the inputs that the stage `corners` makes up.
//! - `only_case` starts the one case that `debug` or `profile` is given.
//! - `passing` keeps each `passed_run` of the cases that pass, for `mutate` to repeat.
//! - `shrink_sweeps` and `shrink_data` make up ever smaller forms of one failing case.

mod alike;
mod batch;
mod corners;
mod kernels;
mod only_case;
mod passed_run;
mod passing;
mod results;
mod schedule;
mod shrink_data;
mod shrink_sweeps;
mod stepped;

pub use batch::{BatchRun, not_run};
pub use corners::with_corners;
pub use only_case::{OnlyCase, not_a_kernel};
pub use passed_run::PassedRun;
pub use passing::passed_runs;
pub use results::{Event, Listener};
pub use shrink_data::shrink_data;
pub use shrink_sweeps::{FailingPoint, SweepShrinker};
