//! Lays out tables and notes for a terminal or as Markdown.

use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Human,
    Markdown,
}

/// The characters that Markdown would take for markup.
const MARKUP: &str = "\\|*`<[";

/// Tables and notes, with an empty line between one and the next.
pub struct Document {
    format: Format,
    blocks: Vec<String>,
}

impl Document {
    pub fn new(format: Format) -> Self {
        Self { format, blocks: Vec::new() }
    }

    /// Adds a block of lines, unless there are none.
    pub fn notes(&mut self, lines: impl IntoIterator<Item = String>) {
        let bullet = if self.format == Format::Markdown { "- " } else { "" };
        let block: String = lines.into_iter().map(|line| format!("{bullet}{}\n", self.escape(&line))).collect();
        if !block.is_empty() {
            self.blocks.push(block);
        }
    }

    /// Adds commands to copy, below a title. Markdown takes lines that are indented by four as code.
    pub fn commands(&mut self, title: &str, commands: &[String]) {
        let (gap, indent) = if self.format == Format::Markdown { ("\n", 4) } else { ("", 2) };
        let code = text::indent(&text::printable(&commands.join("\n")), indent);
        self.blocks.push(format!("{}\n{gap}{code}\n", self.escape(title)));
    }

    /// Adds a table. Its first `text_columns` hold text, and the others numbers. Numeric columns with no value in any
    /// row are left out.
    pub fn table(&mut self, header: &[&str], text_columns: usize, rows: &[Vec<String>]) {
        if rows.is_empty() {
            return;
        }
        let mut columns = Vec::new();
        for (index, title) in header.iter().enumerate() {
            let is_text = index < text_columns;
            if is_text || rows.iter().any(|row| !row[index].is_empty()) {
                columns.push(self.column(title, rows.iter().map(|row| row[index].as_str()), is_text));
            }
        }
        let mut block = String::new();
        for index in 0..columns[0].len() {
            let cells: Vec<&str> = columns.iter().map(|column| column[index].as_str()).collect();
            block += &match self.format {
                Format::Human => format!("{}\n", cells.join("  ").trim_end()),
                Format::Markdown => format!("| {} |\n", cells.join(" | ")),
            };
        }
        self.blocks.push(block);
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n")
    }

    /// The cells of one column from its title down, with text aligned left and numbers aligned right.
    fn column<'a>(&self, title: &'a str, cells: impl Iterator<Item = &'a str>, is_text: bool) -> Vec<String> {
        let mut cells: Vec<String> = [title].into_iter().chain(cells).map(|cell| self.escape(cell)).collect();
        if self.format == Format::Markdown {
            let rule = if is_text { "---" } else { "---:" };
            cells.insert(1, rule.to_owned());
            return cells;
        }
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        for cell in &mut cells {
            let padding = " ".repeat(width - cell.chars().count());
            if is_text {
                cell.push_str(&padding);
            } else {
                cell.insert_str(0, &padding);
            }
        }
        cells
    }

    fn escape(&self, text: &str) -> String {
        let mut escaped = String::new();
        for c in text.chars() {
            if c.is_control() {
                escaped.extend(c.escape_default());
                continue;
            }
            if self.format == Format::Markdown && MARKUP.contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        escaped
    }
}
