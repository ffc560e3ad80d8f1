//! A client of the gdb remote protocol.

mod client;
mod packet;
mod registers;

pub use client::{Client, GdbError};
pub use registers::Register as GdbRegister;
