//! The program `crosscheck`, which is also this repository's `cargo xtask`. All of its code lies in the library.

fn main() -> std::process::ExitCode {
    crosscheck::main()
}
