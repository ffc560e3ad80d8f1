//! Chips behind gdb servers.

mod image;
mod mailbox;
mod probe;
mod rack;

pub use image::Image;
pub use mailbox::Mailbox;
pub use rack::{Loan, Rack};
