//! Runs every block of code in the README and in docs/, and compares every output that they show with the real one.
//!
//! A block has a name after its language, as in `toml add/testset.toml`. GitHub does not show the name. Each page has
//! one test, which takes the page's blocks by name. A block that the test does not take fails the test.

mod costs;
mod links;
mod page;
mod pages;
mod recipes;
mod tutorial;
