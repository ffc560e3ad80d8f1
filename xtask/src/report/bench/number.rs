//! Reads counts as spreadsheets write them: with either decimal mark, and with digits in groups.

/// These characters may stand between groups of digits, besides the mark that is not the decimal one.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// Why a cell is no number. The words follow the cell's text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a count; write plain digits, or leave the cell empty")]
    Invalid,
    #[error("could be a fraction or thousands; write it without a thousands separator")]
    Ambiguous,
}

/// The mark that a file's numeric cells use, if some of them can be read in only one way and those agree.
pub fn decimal_mark<'a>(cells: impl Iterator<Item = &'a str>) -> Option<DecimalMark> {
    let mut marks = cells.filter_map(only_possible_mark);
    let first = marks.next()?;
    if marks.all(|mark| mark == first) { Some(first) } else { None }
}

fn only_possible_mark(cell: &str) -> Option<DecimalMark> {
    match (parse_with(cell, DecimalMark::Point), parse_with(cell, DecimalMark::Comma)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// `file_mark` decides only where the cell can be read in both ways.
pub fn parse(cell: &str, file_mark: Option<DecimalMark>) -> Result<f64, NumberError> {
    match (parse_with(cell, DecimalMark::Point), parse_with(cell, DecimalMark::Comma)) {
        (None, None) => Err(NumberError::Invalid),
        (Some(value), None) | (None, Some(value)) => Ok(value),
        (Some(with_point), Some(with_comma)) => match file_mark {
            Some(DecimalMark::Point) => Ok(with_point),
            Some(DecimalMark::Comma) => Ok(with_comma),
            None if with_point == with_comma => Ok(with_point),
            None => Err(NumberError::Ambiguous),
        },
    }
}

/// Exponents are refused: a spreadsheet that wrote `1.23E+11` has already dropped digits of the count.
fn parse_with(cell: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, thousands) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, "0"));
    let groups: Vec<&str> = whole.split(|c| c == thousands || GROUP_SEPARATORS.contains(&c)).collect();
    if !is_well_grouped(&groups) || !groups.iter().all(|group| is_digits(group)) || !is_digits(fraction) {
        return None;
    }
    let value: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
    value.is_finite().then_some(value)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Where there are several groups, each has three digits. Only the first may be shorter, and it has no leading zero.
fn is_well_grouped(groups: &[&str]) -> bool {
    match groups {
        [] | [_] => true,
        [first, rest @ ..] => first.len() <= 3 && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3),
    }
}
