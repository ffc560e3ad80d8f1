//! The small faults that can be planted at one node of a syntax tree.

use std::ops::Range;

use tree_sitter::Node;

use super::plain_text::string;

/// What each operator is replaced by.
const OPERATORS: [(&str, &[&str]); 30] = [
    ("<", &["<=", ">="]),
    ("<=", &["<", ">"]),
    (">", &[">=", "<="]),
    (">=", &[">", "<"]),
    ("==", &["!="]),
    ("!=", &["=="]),
    ("&&", &["||"]),
    ("||", &["&&"]),
    ("+", &["-"]),
    ("-", &["+"]),
    ("*", &["+"]),
    ("/", &["*"]),
    ("%", &["/"]),
    ("<<", &[">>"]),
    (">>", &["<<"]),
    ("&", &["|"]),
    ("|", &["&"]),
    ("^", &["|"]),
    ("+=", &["-="]),
    ("-=", &["+="]),
    ("*=", &["+="]),
    ("/=", &["*="]),
    ("%=", &["/="]),
    ("<<=", &[">>="]),
    (">>=", &["<<="]),
    ("&=", &["|="]),
    ("|=", &["&="]),
    ("^=", &["|="]),
    ("++", &["--"]),
    ("--", &["++"]),
];

/// What the type of a cast is replaced by: the type with the other sign, and one of another width.
const CAST_TYPES: [(&str, &[&str]); 26] = [
    ("int8_t", &["uint8_t", "int16_t"]),
    ("uint8_t", &["int8_t", "uint16_t"]),
    ("int16_t", &["uint16_t", "int8_t"]),
    ("uint16_t", &["int16_t", "uint8_t"]),
    ("int32_t", &["uint32_t", "int16_t"]),
    ("uint32_t", &["int32_t", "uint16_t"]),
    ("int64_t", &["uint64_t", "int32_t"]),
    ("uint64_t", &["int64_t", "uint32_t"]),
    ("char", &["signed char", "short"]),
    ("signed char", &["unsigned char", "short"]),
    ("unsigned char", &["signed char", "unsigned short"]),
    ("short", &["unsigned short", "signed char"]),
    ("unsigned short", &["short", "unsigned char"]),
    ("int", &["unsigned", "short"]),
    ("unsigned", &["int", "unsigned short"]),
    ("unsigned int", &["int", "unsigned short"]),
    ("long", &["unsigned long", "short"]),
    ("unsigned long", &["long", "unsigned short"]),
    ("long long", &["unsigned long long", "long"]),
    ("unsigned long long", &["long long", "unsigned long"]),
    ("double", &["float"]),
    ("float", &["double"]),
    // These are the fixed-point types of CMSIS-DSP and NMSIS.
    ("q7_t", &["uint8_t", "q15_t"]),
    ("q15_t", &["uint16_t", "q7_t"]),
    ("q31_t", &["uint32_t", "q15_t"]),
    ("q63_t", &["uint64_t", "q31_t"]),
];

/// One edit of a text.
#[derive(Debug, Clone, Hash)]
pub struct Change {
    pub range: Range<usize>,
    pub edit: Edit,
}

#[derive(Debug, Clone, Hash)]
pub enum Edit {
    Replace(String),
    /// The range is an operand of a loop's condition, and grows by one.
    AddOne {
        needs_parentheses: bool,
    },
    DropOperator,
    DropStatement,
}

/// The changes at `node` itself, and not within its children. `text` is what the parser has read.
pub fn changes_at(node: Node<'_>, text: &[u8]) -> Vec<Change> {
    let text_of = |node: Node<'_>| string(&text[node.byte_range()]);
    let replace = |node: Node<'_>, others: Vec<String>| {
        others.into_iter().map(|other| Change { range: node.byte_range(), edit: Edit::Replace(other) }).collect()
    };
    let whole = |node: Node<'_>, edit: Edit| vec![Change { range: node.byte_range(), edit }];
    let operator = node.child_by_field_name("operator");
    match (node.kind(), operator) {
        ("binary_expression" | "assignment_expression" | "update_expression", Some(operator)) => {
            replace(operator, look_up(&OPERATORS, operator.kind()))
        }
        ("unary_expression", Some(operator)) if operator.kind() != "+" => whole(operator, Edit::DropOperator),
        ("number_literal", _) => replace(node, neighbours(&text_of(node))),
        ("true", _) => replace(node, vec![opposite(&text_of(node), "false")]),
        ("false", _) => replace(node, vec![opposite(&text_of(node), "true")]),
        ("cast_expression", _) => match node.child_by_field_name("type") {
            Some(ty) => replace(ty, look_up(&CAST_TYPES, &Vec::from_iter(text_of(ty).split_whitespace()).join(" "))),
            None => Vec::new(),
        },
        ("for_statement" | "while_statement" | "do_statement", _) => Vec::from_iter(shorter_loop(node)),
        _ if can_be_dropped(node, text) => whole(node, Edit::DropStatement),
        _ => Vec::new(),
    }
}

fn look_up(table: &[(&str, &[&str])], written: &str) -> Vec<String> {
    let others = table.iter().filter(|(known, _)| *known == written).flat_map(|(_, others)| *others);
    others.map(|&other| other.to_owned()).collect()
}

/// `TRUE` and `FALSE` are truth values to the parser too.
fn opposite(written: &str, other: &str) -> String {
    if written.starts_with(char::is_uppercase) { other.to_uppercase() } else { other.to_owned() }
}

/// An integer becomes one more and one less, in its own radix and with its own suffix. A float becomes one more.
fn neighbours(written: &str) -> Vec<String> {
    let unsigned = written.trim_start_matches(['-', '+']);
    let sign = &written[..written.len() - unsigned.len()];
    let digits = unsigned.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &unsigned[digits.len()..];
    let (radix, start) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', _, ..] => (8, 1),
        _ => (10, 0),
    };
    let Ok(value) = u64::from_str_radix(&digits[start..], radix) else {
        let number = unsigned.trim_end_matches(['f', 'F', 'l', 'L']);
        let larger = number.parse::<f64>().map(|value| format!("{sign}{:?}{}", value + 1.0, &unsigned[number.len()..]));
        return Vec::from_iter(larger);
    };
    let spell = |other: u64| match radix {
        16 => format!("{sign}0x{other:X}{suffix}"),
        2 => format!("{sign}0b{other:b}{suffix}"),
        _ => format!("{sign}{other}{suffix}"),
    };
    [value.checked_add(1), value.checked_sub(1)].into_iter().flatten().map(spell).collect()
}

/// Makes a loop end one turn early. The operators' own changes make it end one turn late.
fn shorter_loop(node: Node<'_>) -> Option<Change> {
    let mut condition = node.child_by_field_name("condition")?;
    while condition.kind() == "parenthesized_expression" {
        condition = condition.named_child(0)?;
    }
    let lesser = match condition.child_by_field_name("operator")?.kind() {
        "<" => condition.child_by_field_name("left")?,
        ">" => condition.child_by_field_name("right")?,
        _ => return None,
    };
    // A constant grows by one anyway.
    if lesser.kind() == "number_literal" {
        return None;
    }
    let needs_parentheses = lesser.kind() == "binary_expression";
    Some(Change { range: lesser.byte_range(), edit: Edit::AddOne { needs_parentheses } })
}

fn can_be_dropped(node: Node<'_>, text: &[u8]) -> bool {
    match node.kind() {
        _ if node.has_error() => false,
        "expression_statement" => node.named_child_count() > 0 && !text[node.byte_range()].starts_with(b"(void)"),
        "return_statement" => node.named_child_count() == 0,
        "break_statement" | "continue_statement" | "goto_statement" => true,
        _ => false,
    }
}

impl Change {
    /// What stands in place of the range. The lines after it keep their numbers.
    pub fn replacement(&self, file: &[u8]) -> Vec<u8> {
        let written = &file[self.range.clone()];
        match &self.edit {
            Edit::Replace(other) => other.clone().into_bytes(),
            Edit::AddOne { needs_parentheses: true } => [b"(", written, b") + 1"].concat(),
            Edit::AddOne { needs_parentheses: false } => [written, b" + 1"].concat(),
            Edit::DropOperator => Vec::new(),
            // A joint is right within a macro, and does no harm elsewhere.
            Edit::DropStatement => {
                let line_ends = written.iter().filter(|&&byte| byte == b'\n').count();
                [b";".to_vec(), b" \\\n".repeat(line_ends)].concat()
            }
        }
    }

    pub fn apply(&self, file: &[u8]) -> Vec<u8> {
        [&file[..self.range.start], &self.replacement(file), &file[self.range.end..]].concat()
    }

    /// The change in words, such as "`<` to `<=`".
    pub fn words(&self, file: &[u8]) -> String {
        let written = string(&file[self.range.clone()]);
        match self.edit {
            Edit::DropStatement => "the statement is dropped".to_owned(),
            Edit::DropOperator => format!("`{written}` is dropped"),
            _ => format!("`{written}` becomes `{}`", string(&self.replacement(file))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::neighbours;

    #[test]
    fn a_constant_keeps_its_form() {
        let all = ["0", "1u", "-1", "0x7FFF", "0b11", "010", "5ULL", "0.5f", "1e3", "0x1p3", "18446744073709551615u"];
        let shown = all.map(|written| neighbours(written).join(" "));
        let expected = [
            "1",
            "2u 0u",
            "-2 -0",
            "0x8000 0x7FFE",
            "0b100 0b10",
            "9 7",
            "6ULL 4ULL",
            "1.5f",
            "1001.0",
            "",
            "18446744073709551614u",
        ];
        assert_eq!(shown, expected);
    }
}
