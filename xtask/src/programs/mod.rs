//! Builds everything that a plan needs, and gives a [`BuiltPlan`], in which each test has its programs.
//!
//! This stage decides what is built for whom: the kernel in each flavor, C references, oracles, and the code of
//! instruction tests. The stage `build` knows how a program is built. The plan itself is left as it is.

mod built_plan;
mod catalogues;
mod kernels;
mod model;
mod orders;
mod references;
mod stepped;

pub use built_plan::build_plan;
pub use catalogues::build_catalogues;
pub use model::{
    BuildContext, BuiltInterleaving, BuiltKernel, BuiltPlan, BuiltTest, InstructionCase, TestProgram, ToolRecord,
};
pub use references::build_references;
