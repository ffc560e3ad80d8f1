//! Turns the user's sources, the call stubs and the harness into programs, through a cache that is keyed by content.
//!
//! - What is built for: `settings` is the same for a whole run. A `target` is one device on one platform in one
//!   `flavor`, which has an `instrument`. Its `toolchain` runs the compiler, and `family` holds all that is
//!   particular to GCC or to clang.
//! - What goes into a program: `builder` takes each `request`. `resolve` chooses objects from a `pool` of sources, with
//!   the help of `index` and `preprocess`, and `stand_ins` checks the choice. `bindings` tells which tests can share a
//!   program, `undefined` explains a link that fails, `advice` a compiler that lacks a feature, and `harness` adds our own C.
//! - One object: `compile` asks the cache, and otherwise `invocation` runs the compiler, on a `source_copy` where the
//!   text has `missing_returns`. `dependencies` and `depfile` find what the object was made from, and
//!   `history` says why it had to be made. The result is an `object` with its `symbols`, or a `failure`.
//! - One program: `link` makes it, and `application` hands it to an SDK. `definition` reads its debug information,
//!   and `size` measures one of its functions.
//! - Mutants: `rebuild` makes a program again from edited sources, which lie in a `mirror` of the user's folders.
//! - Instruction tests: `assemble` makes their code.
//! - RTL cores: `rtl_model` has Verilator build one with the test bench.
//! - Observing: `observer` builds the plugin for QEMU, and a `catalogue` holds all the code that could be covered.

mod advice;
mod application;
mod assemble;
mod bindings;
mod builder;
mod catalogue;
mod compile;
mod definition;
mod dependencies;
mod depfile;
mod failure;
mod family;
mod flavor;
mod harness;
mod history;
mod index;
mod instrument;
mod invocation;
mod link;
mod mirror;
mod missing_returns;
mod object;
mod observer;
mod pool;
mod preprocess;
mod rebuild;
mod request;
mod resolve;
mod rtl_model;
mod settings;
mod size;
mod source_copy;
mod stand_ins;
mod symbols;
mod target;
mod toolchain;
mod undefined;

pub use application::Application;
pub use assemble::Assembled;
pub use builder::Builder;
pub use catalogue::Catalogue;
pub use definition::Definition;
pub use flavor::Flavor;
pub use index::{Index, Linkage};
pub use instrument::Instrument;
pub use link::Program;
pub use mirror::Edits;
pub use observer::build_observer;
pub use rebuild::{EditedBuild, Rebuilder, Rebuilt};
pub use request::{Built, Request, Role};
pub use rtl_model::ModelOrder;
pub use settings::BuildSettings;
pub use size::{Size, Sizer};
pub use target::Target;
pub use toolchain::Toolchain;
