//! Parses one C file, macros included, and finds the sites of its mutants and the places of its probes.
//!
//! A probe stands before a statement, and shows in a build of its own which runs reach that statement. A statement
//! before which no probe can safely stand counts as a part of the statement or function around it.

use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::changes::{Change, changes_at};
use super::plain_text::{Define, PlainText, string};

/// A macro's body is parsed as the body of a function.
const MACRO_START: &[u8] = b"void macro(void) {";
const MACRO_END: &[u8] = b";}";
/// Code that is nested deeper than this is left alone.
const MOST_DEPTH: usize = 200;
/// Nodes within which a change would not compile, or would only resize something.
const SKIPPED_KINDS: [&str; 11] = [
    "sizeof_expression",
    "alignof_expression",
    "offsetof_expression",
    "gnu_asm_expression",
    "attribute_specifier",
    "attribute_declaration",
    "type_definition",
    "struct_specifier",
    "union_specifier",
    "enum_specifier",
    "parameter_list",
];
/// A call of a function whose name holds one of these has no effect on the results of a right kernel.
const SKIPPED_CALLS: [&str; 6] = ["assert", "printf", "__attribute", "_pragma", "__builtin_prefetch", "__asm"];

pub struct Parsed {
    pub sites: Vec<Site>,
    /// The probes in the order of the text, each before those that are nested in it.
    pub probes: Vec<Probe>,
    pub plain: PlainText,
}

/// One mutant of the file.
pub struct Site {
    pub change: Change,
    /// The name of the function or the macro around the site, as it is written.
    pub function: String,
    /// The innermost probe around the site.
    pub probe: Option<usize>,
}

pub struct Probe {
    /// The statement, or the body of the function.
    pub range: Range<usize>,
    pub placement: Placement,
    /// The probes within the range end before this number.
    pub nested_end: usize,
    /// The probe at the start of the function, unless the probe lies in a macro that is no whole function.
    pub entry: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Before,
    /// The statement is the body of a loop or a branch, and so gets braces around itself and its probe.
    InNewBraces,
    /// The probe follows the opening brace of a function.
    AfterBrace,
}

/// What surrounds a node.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    function: Option<&'a str>,
    probe: Option<usize>,
    entry: Option<usize>,
    depth: usize,
}

/// Goes through the tree of a file, or of one macro.
struct Walker<'a> {
    original: &'a [u8],
    /// What the parser has read, and which part of that is the file's.
    text: &'a [u8],
    own: Range<usize>,
    /// Where that part starts in the file.
    start_in_file: usize,
    sites: &'a mut Vec<Site>,
    probes: &'a mut Vec<Probe>,
}

pub fn parse(original: &[u8]) -> Parsed {
    let plain = PlainText::of(original);
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_c::LANGUAGE.into()).expect("the grammar fits the parser");
    let mut sites = Vec::new();
    let mut probes = Vec::new();
    let text = &plain.without_expansions();
    if let Some(tree) = parser.parse(text, None) {
        let mut walker =
            Walker { original, text, own: 0..text.len(), start_in_file: 0, sites: &mut sites, probes: &mut probes };
        walker.visit(tree.root_node(), Context::default());
    }
    for Define { name, range, body, .. } in &plain.macros {
        let text = &[MACRO_START, body, MACRO_END].concat();
        let Some(tree) = parser.parse(text, None) else { continue };
        let own = MACRO_START.len()..MACRO_START.len() + body.len();
        let mut walker =
            Walker { original, text, own, start_in_file: range.start, sites: &mut sites, probes: &mut probes };
        walker.visit(tree.root_node(), Context { function: Some(name), ..Context::default() });
    }
    sites.sort_by_key(|site| site.change.range.start);
    Parsed { sites, probes, plain }
}

impl Walker<'_> {
    /// Where a part of the parsed text lies in the file, unless it reaches into the frame around a macro.
    fn in_file(&self, range: Range<usize>) -> Option<Range<usize>> {
        let is_own = self.own.start <= range.start && range.end <= self.own.end;
        let moved = |position: usize| position - self.own.start + self.start_in_file;
        is_own.then(|| moved(range.start)..moved(range.end))
    }

    fn visit(&mut self, node: Node<'_>, mut context: Context<'_>) {
        context.depth += 1;
        if context.depth > MOST_DEPTH || self.is_skipped(node, context) {
            return;
        }
        if let Some(name) = self.function_name(node) {
            return self.visit_function(node, Context { function: Some(&name), ..context });
        }
        if let Some(function) = context.function {
            for change in changes_at(node, self.text) {
                let Some(range) = self.in_file(change.range) else { continue };
                let change = Change { range, edit: change.edit };
                self.sites.push(Site { change, function: function.to_owned(), probe: context.probe });
            }
        }
        self.visit_children(node, context);
    }

    fn visit_function(&mut self, node: Node<'_>, context: Context<'_>) {
        let Some(body) = node.child_by_field_name("body") else { return };
        // A loop that a macro spells looks like a function within a function.
        let entry = context.entry.or(Some(self.probes.len()));
        self.visit_with_probe(body, Placement::AfterBrace, Context { entry, ..context });
    }

    fn visit_with_probe(&mut self, node: Node<'_>, placement: Placement, context: Context<'_>) {
        let Some(range) = self.in_file(node.byte_range()) else { return self.visit(node, context) };
        let number = self.probes.len();
        self.probes.push(Probe { range, placement, nested_end: 0, entry: context.entry });
        self.visit(node, Context { probe: Some(number), ..context });
        self.probes[number].nested_end = self.probes.len();
    }

    fn visit_children(&mut self, node: Node<'_>, context: Context<'_>) {
        let is_list = matches!(node.kind(), "compound_statement" | "case_statement" | "labeled_statement")
            || node.kind().starts_with("preproc_");
        // The first level of a macro may be an expression, so it has no probes.
        let has_probes = context.function.is_some() && self.in_file(node.byte_range()).is_some();
        let mut follows_whole_statement = true;
        let mut cursor = node.walk();
        let mut has_child = cursor.goto_first_child();
        while has_child {
            let child = cursor.node();
            let field = cursor.field_name();
            let is_body = matches!(field, Some("body" | "consequence")) || node.kind() == "else_clause";
            let can_have_probe = has_probes && takes_probe(child);
            if can_have_probe && is_list && follows_whole_statement {
                self.visit_with_probe(child, Placement::Before, context);
            } else if can_have_probe && is_body && !child.has_error() {
                self.visit_with_probe(child, Placement::InNewBraces, context);
            } else if !is_fixed(node, field, self.text) {
                self.visit(child, context);
            }
            follows_whole_statement = !child.has_error() && child.kind() != "preproc_call";
            has_child = cursor.goto_next_sibling();
        }
    }

    /// The name of the function that `node` defines, with its pastes as they are written.
    fn function_name(&self, node: Node<'_>) -> Option<String> {
        if node.kind() != "function_definition" {
            return None;
        }
        let mut name = node.child_by_field_name("declarator")?;
        while let Some(inner) = name.child_by_field_name("declarator") {
            name = inner;
        }
        let written = string(&self.original[self.in_file(name.byte_range())?]);
        Some(written.split_whitespace().collect())
    }

    fn is_skipped(&self, node: Node<'_>, context: Context<'_>) -> bool {
        let text_of = |node: Node<'_>| string(&self.text[node.byte_range()]);
        match node.kind() {
            // A table has far too many numbers.
            "declaration" => {
                let is_static = || node.child(0).is_some_and(|first| text_of(first) == "static");
                !node.has_error() && (context.function.is_none() || is_static())
            }
            "expression_statement" => node.named_child(0).is_some_and(|only| self.is_skipped(only, context)),
            "call_expression" => {
                let callee = node.child_by_field_name("function").map(text_of).unwrap_or_default().to_lowercase();
                SKIPPED_CALLS.iter().any(|part| callee.contains(part))
            }
            kind => SKIPPED_KINDS.contains(&kind),
        }
    }
}

/// A block or a label needs no probe, since the statements within it have their own.
fn takes_probe(node: Node<'_>) -> bool {
    let is_statement = node.kind().ends_with("_statement") || node.kind() == "declaration";
    is_statement && !matches!(node.kind(), "compound_statement" | "case_statement" | "labeled_statement")
}

/// Whether a field of `parent` is left as it is: an array's size, the condition of an `#if` or of `do … while (0)`.
fn is_fixed(parent: Node<'_>, field: Option<&str>, text: &[u8]) -> bool {
    match (parent.kind(), field) {
        ("array_declarator" | "abstract_array_declarator", Some("size")) => true,
        ("preproc_if" | "preproc_elif", Some("condition")) => true,
        ("do_statement", Some("condition")) => {
            parent.child_by_field_name("condition").is_some_and(|condition| &text[condition.byte_range()] == b"(0)")
        }
        _ => false,
    }
}
