//! Reads YAML text into a tree, within limits on its depth and on what its aliases expand to.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{Field, Node, Value};
use crate::base::code::Code;
use crate::base::finding::Finding;

const MAX_DEPTH: usize = 64;
const MAX_ALIAS_BYTES: usize = 1 << 20;

/// Reads one document, whose first line is line `first_line` of its file.
pub fn parse(source: &str, first_line: usize) -> Result<Node, Finding> {
    parse_document(source, first_line, true)
}

/// Reads a whole file as one document, and refuses aliases.
pub fn parse_strictly(source: &str) -> Result<Node, Finding> {
    parse_document(source, 1, false)
}

fn parse_document(source: &str, first_line: usize, allows_aliases: bool) -> Result<Node, Finding> {
    let mut reader = Reader {
        parser: Parser::new_from_str(source),
        line_offset: first_line - 1,
        anchors: HashMap::new(),
        copied: 0,
        allows_aliases,
    };
    let mut document = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => {
                return Ok(document.unwrap_or(Node { line: first_line, value: Value::Null, is_plain: false }));
            }
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, line) => match reader.node(event, line, 0)? {
                Node { value: Value::Null, .. } => {}
                _ if document.is_some() => {
                    return Err(invalid(line, "a second YAML document starts here").hint("keep one document a file"));
                }
                node => document = Some(node),
            },
        }
    }
}

fn invalid(line: usize, message: impl Into<String>) -> Finding {
    Finding::error(Code::BadYaml, line, message)
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line_offset: usize,
    anchors: HashMap<usize, Node>,
    /// The bytes that anchors and aliases have copied so far.
    copied: usize,
    allows_aliases: bool,
}

impl<'a> Reader<'a> {
    /// The next event, and its line in the file.
    fn next(&mut self) -> Result<(Event<'a>, usize), Finding> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start.line() + self.line_offset)),
            Some(Err(error)) => {
                Err(invalid(error.marker().line() + self.line_offset, format!("not valid YAML: {}", error.info()))
                    .hint("indent with spaces, and put quotes around text that holds `: ` or starts with punctuation"))
            }
            None => Ok((Event::StreamEnd, self.line_offset + 1)),
        }
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Node, Finding> {
        if depth > MAX_DEPTH {
            return Err(too_deep(line));
        }
        let is_plain = matches!(event, Event::Scalar(_, ScalarStyle::Plain, _, None));
        let (value, anchor) = match event {
            // Reading on would silently drop the `!` of a shell line.
            Event::Scalar(_, _, _, Some(tag)) if !tag.is_yaml_core_schema() => {
                return Err(invalid(line, "YAML reads a leading `!` as a tag").hint("put quotes around the whole text"));
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) if ["", "~", "null"].contains(&&*text) => {
                (Value::Null, anchor)
            }
            Event::Scalar(text, _, anchor, _) => (Value::Text(text.into_owned()), anchor),
            Event::SequenceStart(anchor, _) => (self.list(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth)?, anchor),
            Event::Alias(_) if !self.allows_aliases => {
                return Err(invalid(line, "aliases are not allowed here").hint("write the value out"));
            }
            Event::Alias(anchor) => return self.alias(anchor, line, depth),
            _ => return Err(invalid(line, "the YAML ends too early").hint("close every bracket and quote")),
        };
        let node = Node { line, value, is_plain };
        if anchor != 0 {
            self.count_copy(node.extent().bytes, line)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Value, Finding> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::List(items)),
                (event, line) => items.push(self.node(event, line, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, Finding> {
        let mut fields = Vec::with_capacity(if depth == 0 { 8 } else { 0 });
        loop {
            let (key, line) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(key, ..), line) => (key.into_owned(), line),
                (_, line) => return Err(invalid(line, "a key must be plain text").hint("put quotes around it")),
            };
            let (event, value_line) = self.next()?;
            fields.push(Field { key, line, node: self.node(event, value_line, depth + 1)? });
        }
        match first_repeat(&fields) {
            Some(field) => Err(duplicate_key(field)),
            None => Ok(Value::Map(fields)),
        }
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<Node, Finding> {
        let unknown = || invalid(line, "an alias refers to itself").hint("write the value out");
        let node = self.anchors.get(&anchor).ok_or_else(unknown)?.clone();
        let extent = node.extent();
        self.count_copy(extent.bytes, line)?;
        if depth + extent.depth > MAX_DEPTH { Err(too_deep(line)) } else { Ok(node) }
    }

    fn count_copy(&mut self, bytes: usize, line: usize) -> Result<(), Finding> {
        self.copied += bytes;
        if self.copied > MAX_ALIAS_BYTES {
            return Err(
                Finding::error(Code::TooLarge, line, "aliases expand to more than 1 MiB").hint("use fewer aliases")
            );
        }
        Ok(())
    }
}

/// The earliest field whose key an earlier one has.
fn first_repeat(fields: &[Field]) -> Option<&Field> {
    let mut sorted: Vec<&Field> = fields.iter().collect();
    sorted.sort_by_key(|field| &field.key);
    let repeats = sorted.windows(2).filter(|pair| pair[0].key == pair[1].key).map(|pair| pair[1]);
    repeats.min_by_key(|field| field.line)
}

pub fn duplicate_key(field: &Field) -> Finding {
    Finding::error(Code::DuplicateKey, field.line, format!("the key `{}` appears twice", field.key)).hint("keep one")
}

fn too_deep(line: usize) -> Finding {
    Finding::error(Code::TooLarge, line, format!("YAML is nested more than {MAX_DEPTH} levels deep")).hint("flatten it")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::yaml::quote;

    #[test]
    fn nine_levels_of_aliases_are_refused() {
        let mut source = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..10 {
            source += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
        }
        assert_eq!(parse(&source, 1).unwrap_err().code, "too-large");
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert_eq!(parse(&"- ".repeat(5000), 1).unwrap_err().code, "too-large");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn quoted_text_reads_back_as_it_was(text in prop_oneof![any::<String>(), "[ -~\n\t]{0,12}"]) {
            let node = parse(&format!("- {}\n", quote(&text)), 1).unwrap();
            prop_assert_eq!(node.items()[0].text(), Some(text.as_str()));
        }
    }
}
