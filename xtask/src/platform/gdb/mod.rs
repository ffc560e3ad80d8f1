//! A client of the gdb remote protocol.
//!
//! `packet` frames the bytes, and `connection` sends packets and awaits their replies. On top of those, `client` has
//! the commands for memory, breakpoints and running, and `registers` has the commands for registers. `description`
//! reads the numbers that a server gives its registers, and `error` has all that can go wrong.

mod client;
mod connection;
mod description;
mod error;
mod packet;
mod registers;

pub use client::GdbClient;
pub use description::GdbRegister;
pub use error::{GdbError, MemoryAccess};
pub use registers::RegisterAccess;
