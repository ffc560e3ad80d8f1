//! The values of one argument as text, such as `513 x -32768, 0, 1`.

use crate::base::text;
use crate::spec::Element;

/// A value that comes this often in a row is written once, with its count.
const LEAST_COUNTED: usize = 3;

/// Gives the items of the text. Each item is a value, or a count and a value.
pub fn show_elements(element: Element, bytes: &[u8]) -> Vec<String> {
    let values: Vec<u64> = element.load_all(bytes).collect();
    let mut items = Vec::new();
    for run in values.chunk_by(|one, next| one == next) {
        let shown = show_exactly(element, run[0]);
        if run.len() >= LEAST_COUNTED {
            items.push(format!("{} x {shown}", run.len()));
        } else {
            items.extend(std::iter::repeat_n(shown, run.len()));
        }
    }
    items
}

/// An unusual NaN is written as its bits.
fn show_exactly(element: Element, bits: u64) -> String {
    let shown = element.show(bits);
    if parse_value(element, &shown) == Some(bits) { shown } else { format!("{bits:#x}") }
}

/// Reads exactly `count` values, which commas or line ends separate.
pub fn parse_elements(element: Element, written: &str, count: usize) -> Result<Vec<u8>, String> {
    let mut runs = Vec::new();
    for item in written.split([',', '\n']).map(|item| item.trim().to_lowercase()).filter(|item| !item.is_empty()) {
        let (times, value) = item.split_once(" x ").unwrap_or(("1", &item));
        let run = times.trim().parse::<u32>().ok().zip(parse_value(element, value.trim()));
        runs.push(run.ok_or_else(|| format!("`{item}` is no value of this argument's type, and no `COUNT x VALUE`"))?);
    }
    let found: usize = runs.iter().map(|&(times, _)| times as usize).sum();
    if found != count {
        return Err(format!("this has {}, and the testset asks for {count}", text::count(found, "value")));
    }
    let values = runs.into_iter().flat_map(|(times, bits)| std::iter::repeat_n(bits, times as usize));
    Ok(element.pack(&Vec::from_iter(values)))
}

fn parse_value(element: Element, written: &str) -> Option<u64> {
    if let Some(digits) = written.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|bits| u128::from(*bits) >> element.bits() == 0);
    }
    if let Some(format) = element.float_format() {
        return format.parse(written);
    }
    let (least, greatest) = element.ranks();
    written.parse().ok().filter(|value| (least..=greatest).contains(value)).map(|value| element.at_rank(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_back_to_the_bit() {
        let floats = [0x7fa0_0001, 0x7fc0_0000, 0xff80_0000, 0x8000_0000, 1, 1, 1, 0x15ae_43fd];
        let bytes = Element::F32.pack(&floats);
        let shown = show_elements(Element::F32, &bytes).join(", ");
        assert_eq!(shown, "0x7fa00001, NaN, -inf, -0.0, 3 x 1e-45, 7.038531e-26");
        assert_eq!(parse_elements(Element::F32, &shown, floats.len()), Ok(bytes));
        assert_eq!(parse_elements(Element::U64, "18446744073709551615,\r\n", 1), Ok(vec![0xff; 8]));
    }

    #[test]
    fn wrong_values_and_counts_are_refused() {
        let error = |written| parse_elements(Element::I8, written, 2).unwrap_err();
        assert!(error("1, 128").starts_with("`128` is no value"));
        assert!(error("1; 2").starts_with("`1; 2` is no value"));
        assert!(error("0x100, 1").starts_with("`0x100` is no value"));
        assert_eq!(error("4000000000 x 1"), "this has 4000000000 values, and the testset asks for 2");
    }
}
