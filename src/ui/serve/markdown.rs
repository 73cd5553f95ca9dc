//! Markdown as a flat list of harmless pieces. The page builds elements from them, and never parses markup.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Serialize;

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Piece {
    Open(&'static str),
    /// Opens a link to a web address.
    Link(String),
    Text(String),
    Close,
}

pub fn pieces(markdown: &str) -> Vec<Piece> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).flat_map(pieces_of).collect()
}

fn pieces_of(event: Event<'_>) -> Vec<Piece> {
    match event {
        Event::Start(Tag::Link { dest_url, .. }) if is_web_address(&dest_url) => {
            vec![Piece::Link(dest_url.into_string())]
        }
        Event::Start(tag) => vec![Piece::Open(element(&tag))],
        Event::End(_) => vec![Piece::Close],
        Event::Html(html) if html.starts_with("<!--") && html.trim_end().ends_with("-->") => Vec::new(),
        Event::Code(code) => whole_element("code", &code),
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => vec![Piece::Text(text.into_string())],
        Event::HardBreak => whole_element("br", ""),
        Event::Rule => whole_element("hr", ""),
        _ => vec![Piece::Text(" ".into())],
    }
}

fn is_web_address(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

fn whole_element(name: &'static str, text: &str) -> Vec<Piece> {
    vec![Piece::Open(name), Piece::Text(text.to_owned()), Piece::Close]
}

/// The element that a tag becomes. An image, or a link to no web address, shows its words and fetches nothing.
fn element(tag: &Tag<'_>) -> &'static str {
    match tag {
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h3",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    }
}
