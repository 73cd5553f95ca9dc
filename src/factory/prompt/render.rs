//! Renders a template, strictly and within limits.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde_json::Value;

use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::finding::Finding;
use crate::base::{text, yaml};

const MAX_TEMPLATE_STEPS: u64 = 1_000_000;

/// Renders `source`. `path` is where a fault in it is reported.
pub fn render(path: &str, source: &str, values: &Value) -> Result<String, Finding> {
    let rendered = environment().and_then(|environment| environment.render_str(source, Serde(values)));
    rendered.map_err(|error| {
        let message = format!("cannot render the template: {} {}", error.kind(), error.detail().unwrap_or_default());
        Finding::error(Code::BadTemplate, error.line().unwrap_or(1), message.trim())
            .at(path)
            .hint("correct it, or delete the file to use the built-in template")
    })
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(MAX_TEMPLATE_STEPS));
    environment.set_recursion_limit(100);
    environment.add_filter("fence", fence);
    environment.add_filter("markdown", text::as_markdown);
    environment.add_filter("yaml", yaml::quote_strictly);
    environment.add_filter("shell", |word: &str| text::shell_word(word).into_owned());
    environment.set_loader(|name: &str| {
        let part = ADAPTERS.text(&format!("prompts/parts/{name}"));
        Ok(if part.is_empty() { None } else { Some(part.to_owned()) })
    });
    Ok(environment)
}

/// A code fence that nothing in the text can close.
fn fence(content: &str, language: Option<&str>) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let marks = "`".repeat((longest + 1).max(3));
    format!("{marks}{}\n{}\n{marks}", language.unwrap_or("text"), content.trim_end())
}
