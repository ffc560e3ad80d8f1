//! A client of the gdb remote protocol.

mod client;
mod connection;
mod packet;
mod registers;

pub use client::Client;
pub use connection::GdbError;
pub use registers::Register as GdbRegister;
