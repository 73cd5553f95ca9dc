//! What a file says, without the layout that a formatter may change.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::base::text;
use crate::base::yaml::{self, Node, Value};
use crate::spec;

/// Text that is the same for two files if they differ only in layout. A file that does not parse is its own gist.
pub fn gist(path: &str, body: &str) -> String {
    let parsed = match path.rsplit('.').next() {
        Some("md") => of_markdown(body),
        Some("yml" | "yaml") => of_yaml(body),
        Some("toml") => body.parse::<toml::Table>().ok().map(|table| table.to_string() + &comments(body)),
        Some("json") => serde_json::from_str::<serde_json::Value>(body).ok().map(|value| value.to_string()),
        _ => None,
    };
    parsed.unwrap_or_else(|| body.to_owned())
}

fn of_markdown(body: &str) -> Option<String> {
    let (mut gist, markdown) = match spec::split_front_matter(body).ok()? {
        Some((keys, markdown)) => (values(&keys).to_string() + &comments(body.strip_suffix(markdown)?), markdown),
        None => (String::new(), body),
    };
    let mut words = String::new();
    let mut is_in_code = false;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        let mark = match event {
            Event::Text(code) if is_in_code => code.into_string(),
            Event::Text(text) => {
                words += &text;
                continue;
            }
            Event::SoftBreak => {
                words.push(' ');
                continue;
            }
            // Blank lines between a list's items make paragraphs of them.
            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {
                words.push(' ');
                continue;
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => format!("<{dest_url}>"),
            Event::Start(Tag::Heading { level, .. }) => format!("<{level}>"),
            Event::Start(tag) => {
                is_in_code = matches!(tag, Tag::CodeBlock(_));
                "<".to_owned()
            }
            Event::End(_) => {
                is_in_code = false;
                ">".to_owned()
            }
            Event::Code(code) | Event::Html(code) | Event::InlineHtml(code) => format!("`{}`", text::one_line(&code)),
            _ => "|".to_owned(),
        };
        gist += &text::one_line(&std::mem::take(&mut words));
        gist += &mark;
    }
    Some(gist + &text::one_line(&words))
}

fn of_yaml(body: &str) -> Option<String> {
    Some(values(&yaml::parse(body, 1).ok()?).to_string() + &comments(body))
}

fn values(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Null => serde_json::Value::Null,
        Value::Text(text) => serde_json::json!([text, node.is_string()]),
        Value::List(items) => items.iter().map(values).collect(),
        Value::Map(fields) => fields.iter().map(|field| (field.key.clone(), values(&field.node))).collect(),
    }
}

/// The words after each `#`. Parsers drop comments, but a user's comment is an edit too.
fn comments(body: &str) -> String {
    let after_marks = body.lines().filter_map(|line| Some(line.split_once('#')?.1));
    after_marks.flat_map(str::chars).filter(|letter| letter.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::gist;

    const SKILL: &str = "---\nname: \"a\"\n---\n\n# Title\n\nSome *words* and `a b`,\nwrapped.\n\n* one\n* two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```sh\nrun  it\n```\n";
    const WORKFLOW: &str = "# Why.\non: [push]\njobs:\n  a:\n    if: \"x == 1\"\n    run: |\n      one\n      two\n";

    fn is_same(path: &str, body: &str, from: &str, to: &str) -> bool {
        assert!(body.contains(from), "{from}");
        gist(path, body) == gist(path, &body.replace(from, to))
    }

    #[test]
    fn layout_is_no_edit() {
        for (from, to) in [
            ("\"a\"", "'a'"),
            ("*words*", "_words_"),
            (",\nwrapped", ", wrapped"),
            ("* one\n* two", "-   one\n\n-   two"),
            ("|---|---|", "| ----- | ----- |"),
            ("# Title", "Title\n====="),
        ] {
            assert!(is_same("a.md", SKILL, from, to), "{to}");
        }
        for (from, to) in [("[push]", "\n  - push"), ("\"x == 1\"", "'x == 1'"), ("\n  ", "\n    ")] {
            assert!(is_same("a.yml", WORKFLOW, from, to), "{to}");
        }
        assert!(is_same("a.toml", "a = ['b']", "['b']", "[\n  \"b\",\n]"));
        assert!(is_same("a.json", "{\"a\": [1]}", " [", "\n\t["));
    }

    #[test]
    fn any_other_change_is_one() {
        for (from, to) in [
            ("\"a\"", "b"),
            ("Some", "No"),
            ("`a b`", "a b"),
            ("* two", "  * two"),
            ("run  it", "run it"),
            ("# T", "## T"),
        ] {
            assert!(!is_same("a.md", SKILL, from, to), "{to}");
        }
        for (from, to) in
            [("Why.", "Why not."), ("[push]", "[push] # ours"), ("      two", "        two"), ("on:", "on: [")]
        {
            assert!(!is_same("a.yml", WORKFLOW, from, to), "{to}");
        }
        assert!(!is_same("a.toml", "a = 1", "1", "1 # ours"));
    }
}
