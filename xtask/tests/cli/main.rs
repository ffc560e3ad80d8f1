//! End-to-end tests, with the real compiler and the real QEMU.

mod bench;
mod boards;
mod building;
mod checks;
mod debug;
mod exact;
mod gvsoc;
mod headers;
mod openocd;
mod page;
mod planning;
mod pulp;
mod reports;
mod sanitizers;
mod sdk;
mod shards;
mod stepped;
mod support;
mod vectors;
mod watch;
mod workflow;
