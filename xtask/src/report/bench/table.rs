//! Lays out tables and notes for a terminal or as Markdown.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Markdown,
}

/// Every table starts with a row's key, which is text. The columns after it are numbers.
const TEXT_COLUMNS: usize = 3;

pub struct Page {
    format: Format,
    blocks: Vec<String>,
}

impl Page {
    pub fn new(format: Format) -> Self {
        Self { format, blocks: Vec::new() }
    }

    pub fn notes(&mut self, lines: impl IntoIterator<Item = String>) {
        let bullet = if self.format == Format::Markdown { "- " } else { "" };
        let block: String = lines.into_iter().map(|line| format!("{bullet}{}\n", self.escape(&line))).collect();
        if !block.is_empty() {
            self.blocks.push(block);
        }
    }

    /// Numeric columns with no value in any row are left out.
    pub fn table(&mut self, header: &[&str], rows: &[Vec<String>]) {
        if rows.is_empty() {
            return;
        }
        let shown = (0..header.len()).filter(|&at| at < TEXT_COLUMNS || rows.iter().any(|row| !row[at].is_empty()));
        let columns: Vec<Vec<String>> = shown
            .map(|at| self.column(header[at], rows.iter().map(|row| row[at].as_str()), at < TEXT_COLUMNS))
            .collect();
        let line = |index: usize| {
            let cells: Vec<&str> = columns.iter().map(|column| column[index].as_str()).collect();
            match self.format {
                Format::Human => format!("{}\n", cells.join("  ").trim_end()),
                Format::Markdown => format!("| {} |\n", cells.join(" | ")),
            }
        };
        let block = (0..columns[0].len()).map(line).collect();
        self.blocks.push(block);
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n")
    }

    fn column<'a>(&self, title: &'a str, cells: impl Iterator<Item = &'a str>, is_text: bool) -> Vec<String> {
        let mut cells: Vec<String> = [title].into_iter().chain(cells).map(|cell| self.escape(cell)).collect();
        if self.format == Format::Markdown {
            cells.insert(1, if is_text { "---" } else { "---:" }.to_owned());
            return cells;
        }
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let pad = |cell: String| {
            let padding = " ".repeat(width - cell.chars().count());
            if is_text { cell + &padding } else { padding + &cell }
        };
        cells.into_iter().map(pad).collect()
    }

    fn escape(&self, text: &str) -> String {
        let mut escaped = String::new();
        for c in text.chars() {
            if c.is_control() {
                escaped.extend(c.escape_default());
                continue;
            }
            if self.format == Format::Markdown && "\\|*`<[".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        escaped
    }
}
