use crosscheck::{Call, Error, Plugin};

fn negate(call: &mut Call) -> Result<(), Error> {
    let input: Vec<i16> = call.array("in")?;
    call.set("out", input.iter().map(|value| value.saturating_neg()))
}

fn main() -> std::process::ExitCode {
    Plugin::new().reference("negate", negate).main()
}
