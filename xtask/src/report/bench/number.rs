//! Counts as spreadsheets write them: with either decimal mark, and with digits in groups.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a count; write plain digits, or leave the cell empty")]
    Invalid,
    #[error("could be a fraction or thousands; write it without a thousands separator")]
    Ambiguous,
}

/// The mark that a file's numeric cells use, if some of them can be read in only one way and those agree.
pub fn decimal_mark<'a>(cells: impl Iterator<Item = &'a str>) -> Option<DecimalMark> {
    let mut marks = cells.filter_map(|cell| match readings(cell) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    });
    let first = marks.next()?;
    marks.all(|mark| mark == first).then_some(first)
}

pub fn parse(cell: &str, mark: Option<DecimalMark>) -> Result<f64, NumberError> {
    match (readings(cell), mark) {
        ((None, None), _) => Err(NumberError::Invalid),
        ((Some(point), Some(comma)), None) if point != comma => Err(NumberError::Ambiguous),
        ((_, Some(value)), Some(DecimalMark::Comma)) | ((Some(value), _), _) | ((None, Some(value)), _) => Ok(value),
    }
}

fn readings(cell: &str) -> (Option<f64>, Option<f64>) {
    (reading(cell, '.', ','), reading(cell, ',', '.'))
}

/// Exponents are refused: a spreadsheet that wrote `1.23E+11` has already dropped digits of the count.
fn reading(cell: &str, decimal: char, thousands: char) -> Option<f64> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, "0"));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let (first, rest) = groups.split_first()?;
    let well_grouped =
        rest.is_empty() || (first.len() <= 3 && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3));
    if !(well_grouped && groups.iter().all(|group| is_digits(group)) && is_digits(fraction)) {
        return None;
    }
    format!("{}.{fraction}", groups.concat()).parse().ok().filter(|value: &f64| value.is_finite())
}
