//! `include_dir!` does not tell Cargo about files that are added to the embedded folders.

fn main() {
    for folder in ["harness-c", "python", "target-configs", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
