//! Reads a testset.toml, which has one of three kinds: `kernel`, `isa` or `interleave`.
//!
//! Every part of the file goes through two steps. `read` checks the part's keys and names once, and gives a type whose
//! name starts with `Written`. `resolve` evaluates that type's expressions for one case, and gives a part of the spec.
//!
//! | Module | Keys |
//! |---|---|
//! | `versions` | `function`, `versions`, `devices`, `requires` |
//! | `types` | `types`, and the name of any C type |
//! | `variables` | `sweep`, `derive`, `trials`, `where` |
//! | `arg_list`, `args`, `array`, `data`, `constraints`, `tolerance` | `args` |
//! | `structs`, `members`, `initialiser` | an argument of the kind `struct` |
//! | `returns` | `returns` |
//! | `reference`, with `arg_name` and a module for each larger kind | `reference` |
//! | `unavailable` | a file in `requires` |
//! | `isa_state` | `start` and `end` of an instruction test |
//!
//! `declared` holds a kernel's arguments against its prototype, and `case` is what an argument knows of its case.

mod arg_list;
mod arg_name;
mod args;
mod array;
mod budget;
mod case;
mod constraints;
mod data;
mod declared;
mod exact;
mod golden;
mod initialiser;
mod interleave;
mod isa;
mod isa_state;
mod kernel;
mod members;
mod reference;
mod returns;
mod round_trip;
mod structs;
mod tolerance;
mod types;
mod unavailable;
mod variables;
mod versions;

pub use interleave::InterleaveTestset;
pub use isa::IsaTestset;
pub use kernel::TomlTestset;
pub use unavailable::UnavailableTestset;
pub use variables::read_param;
pub use versions::GIVEN_NAMES;
