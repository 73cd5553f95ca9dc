//! A table of criteria, one to a row.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::base::text;
use crate::spec::outline::without_checkbox;

/// The headings of columns that number the rows or track them, and say nothing of the work.
const BOOKKEEPING: [&str; 6] = ["#", "id", "no", "no.", "done", "met"];

/// Each row of the table in a paragraph, as one line. `None` if it holds no table.
pub fn rows(source: &str) -> Option<Vec<String>> {
    let mut headings = None;
    let mut cells = Vec::new();
    let mut rows = Vec::new();
    for (event, range) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::TableCell) => cells.push(text::one_line(&source[range]).replace("\\|", "|")),
            Event::End(TagEnd::TableHead) => headings = Some(std::mem::take(&mut cells)),
            Event::End(TagEnd::TableRow) => {
                rows.push(in_words(headings.as_deref()?, &cells));
                cells.clear();
            }
            _ => {}
        }
    }
    headings.map(|_| rows)
}

/// A row's only cell, or each cell after its heading, as in `Given: a user; Then: a greeting`.
fn in_words(headings: &[String], cells: &[String]) -> String {
    let mut said = Vec::new();
    for (heading, cell) in headings.iter().zip(cells) {
        let words = without_checkbox(cell).trim_start();
        if !words.is_empty() && !BOOKKEEPING.contains(&heading.to_lowercase().as_str()) {
            said.push((heading, words));
        }
    }
    if let [(_, only)] = said[..] {
        return only.to_owned();
    }
    let labelled = |(heading, words): (&String, &str)| {
        if heading.is_empty() { words.to_owned() } else { format!("{heading}: {words}") }
    };
    said.into_iter().map(labelled).collect::<Vec<_>>().join("; ")
}
