//! PULP-DSP's testset.cfg files, which a Python worker runs.

mod arguments;
mod testset;

pub use testset::load;
