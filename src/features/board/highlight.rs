//! The colours of source code, from the queries that come with each tree-sitter grammar.
//!
//! A colour is a stretch of a line, so the code itself stays plain text.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde::Serialize;
use tree_sitter::{Language, Query, QueryCursor, StreamingIterator};

use crate::base::syntax;

/// A longer file, or one that takes longer to parse, is shown without colours.
const LONGEST_SOURCE: usize = 512 * 1024;
const LONGEST_PARSE: Duration = Duration::from_secs(5);

/// Where two name the same piece of code, the later one counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    /// Code inside a string, such as `{name}`.
    Plain,
    Constant,
    Type,
    Function,
    Keyword,
    String,
    Comment,
}

/// A stretch of a line: its length in UTF-16 units, as JavaScript counts them, and its colour.
pub type Span = (usize, Colour);

pub struct Highlighted<'s> {
    /// Each line, after the offset at which it starts.
    lines: Vec<(usize, &'s str)>,
    /// The colour of each byte.
    colours: Vec<Colour>,
}

impl<'s> Highlighted<'s> {
    pub fn knows(path: &str) -> bool {
        grammar_for(path).is_some()
    }

    /// `None` for a language that has no grammar here, and for a file that is too much work.
    pub fn of(path: &str, source: &'s str) -> Option<Self> {
        if source.len() > LONGEST_SOURCE {
            return None;
        }
        let Grammar { language, query } = grammar_for(path)?.as_ref()?;
        let started = Instant::now();
        let tree = syntax::parse(language, source.as_bytes(), |_| started.elapsed() > LONGEST_PARSE)?;

        let mut pieces = Vec::new();
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, tree.root_node(), source.as_bytes());
        while let Some(found) = matches.next() {
            for capture in found.captures() {
                let colour = Colour::named(query.capture_names()[capture.index as usize]);
                pieces.extend(colour.map(|colour| (capture.node.byte_range(), colour)));
            }
        }
        // The longest first, so that what lies inside a piece is painted over it.
        pieces.sort_by_key(|(range, colour)| (Reverse(range.len()), *colour));
        let mut colours = vec![Colour::Plain; source.len()];
        for (range, colour) in pieces {
            colours.get_mut(range)?.fill(colour);
        }
        let starts = std::iter::once(0).chain(source.match_indices('\n').map(|(end, _)| end + 1));
        Some(Self { lines: starts.zip(source.lines()).collect(), colours })
    }

    /// The spans of the line with this number, from 1. It has none if it is shown otherwise, as when it is masked.
    pub fn spans(&self, number: usize, shown: &str) -> Vec<Span> {
        let line = number.checked_sub(1).and_then(|place| self.lines.get(place));
        let Some((start, _)) = line.filter(|(_, text)| *text == shown) else { return Vec::new() };
        let mut spans: Vec<Span> = Vec::new();
        for (offset, letter) in shown.char_indices() {
            let colour = self.colours[start + offset];
            match spans.last_mut() {
                Some((length, last)) if *last == colour => *length += letter.len_utf16(),
                _ => spans.push((letter.len_utf16(), colour)),
            }
        }
        spans
    }
}

impl Colour {
    /// The colour for a query's name for a piece of code, such as `function.method`.
    fn named(capture: &str) -> Option<Self> {
        Some(match capture.split('.').next()? {
            "embedded" => Self::Plain,
            "constant" | "number" | "boolean" | "escape" | "attribute" => Self::Constant,
            "type" | "constructor" | "tag" => Self::Type,
            "function" => Self::Function,
            "keyword" => Self::Keyword,
            "string" => Self::String,
            "comment" => Self::Comment,
            _ => return None,
        })
    }
}

struct Grammar {
    language: Language,
    query: Query,
}

impl Grammar {
    fn new(language: impl Into<Language>, queries: &[&str]) -> Option<Self> {
        let language = language.into();
        Some(Self { query: Query::new(&language, &queries.join("\n")).ok()?, language })
    }
}

/// A query is compiled when it is first needed, since that takes a while.
type Lazy = LazyLock<Option<Grammar>>;

fn grammar_for(path: &str) -> Option<&'static Lazy> {
    use {
        tree_sitter_bash as bash, tree_sitter_c_sharp as c_sharp, tree_sitter_go as go, tree_sitter_java as java,
        tree_sitter_javascript as js, tree_sitter_python as python, tree_sitter_ruby as ruby, tree_sitter_rust as rust,
        tree_sitter_typescript as ts,
    };
    static BASH: Lazy = Lazy::new(|| Grammar::new(bash::LANGUAGE, &[bash::HIGHLIGHT_QUERY]));
    static C_SHARP: Lazy = Lazy::new(|| Grammar::new(c_sharp::LANGUAGE, &[c_sharp::HIGHLIGHTS_QUERY]));
    static GO: Lazy = Lazy::new(|| Grammar::new(go::LANGUAGE, &[go::HIGHLIGHTS_QUERY]));
    static JAVA: Lazy = Lazy::new(|| Grammar::new(java::LANGUAGE, &[java::HIGHLIGHTS_QUERY]));
    static JS: Lazy = Lazy::new(|| Grammar::new(js::LANGUAGE, &[js::HIGHLIGHT_QUERY, js::JSX_HIGHLIGHT_QUERY]));
    static PYTHON: Lazy = Lazy::new(|| Grammar::new(python::LANGUAGE, &[python::HIGHLIGHTS_QUERY]));
    static RUBY: Lazy = Lazy::new(|| Grammar::new(ruby::LANGUAGE, &[ruby::HIGHLIGHTS_QUERY]));
    static RUST: Lazy = Lazy::new(|| Grammar::new(rust::LANGUAGE, &[rust::HIGHLIGHTS_QUERY]));
    static TS: Lazy = Lazy::new(|| Grammar::new(ts::LANGUAGE_TYPESCRIPT, &[js::HIGHLIGHT_QUERY, ts::HIGHLIGHTS_QUERY]));
    static TSX: Lazy = Lazy::new(|| {
        Grammar::new(ts::LANGUAGE_TSX, &[js::HIGHLIGHT_QUERY, js::JSX_HIGHLIGHT_QUERY, ts::HIGHLIGHTS_QUERY])
    });
    Some(match Path::new(path).extension()?.to_str()?.to_lowercase().as_str() {
        "sh" | "bash" => &BASH,
        "cs" => &C_SHARP,
        "go" => &GO,
        "java" => &JAVA,
        "js" | "cjs" | "mjs" | "jsx" | "json" => &JS,
        "py" | "pyi" => &PYTHON,
        "rb" | "rake" => &RUBY,
        "rs" => &RUST,
        "ts" | "cts" | "mts" => &TS,
        "tsx" => &TSX,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_grammar_s_query_compiles_and_finds_a_comment() {
        for (extensions, line) in [("sh py rb", "# note"), ("cs go java js RS ts tsx", "// note")] {
            for path in extensions.split(' ').map(|extension| format!("a.{extension}")) {
                let spans = Highlighted::of(&path, line).expect(&path).spans(1, line);
                assert_eq!(spans, [(line.len(), Colour::Comment)], "{path}");
            }
        }
    }

    #[test]
    fn a_line_is_coloured_by_what_surrounds_it_and_measured_as_javascript_would() {
        let highlighted = Highlighted::of("a.py", "'''\r\nif 😀\r\n'''\r\nif x: pass\r\n").unwrap();
        assert_eq!(highlighted.spans(2, "if 😀"), [(5, Colour::String)]);
        assert_eq!(
            highlighted.spans(4, "if x: pass"),
            [(2, Colour::Keyword), (4, Colour::Plain), (4, Colour::Keyword)]
        );
        assert_eq!(highlighted.spans(4, "if [masked]: pass"), []);
    }
}
