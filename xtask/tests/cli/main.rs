//! End-to-end tests, with the real compiler and the real QEMU.

mod bench;
mod building;
mod checks;
mod planning;
mod reports;
mod support;
