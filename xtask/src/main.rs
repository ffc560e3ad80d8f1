fn main() -> std::process::ExitCode {
    crosscheck::main()
}
