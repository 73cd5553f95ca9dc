//! Another tool's JSON, read a field at a time, so that a fault names its line and spoils only its own item.
//!
//! A `null` is the same as nothing, wherever it stands.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::text;

/// The longest id or name. It is repeated in the key of every item that it names.
const MAX_NAME_BYTES: usize = 500;

pub struct Document {
    pub shown: String,
    content: String,
    /// The offset of each line feed.
    line_ends: Vec<usize>,
}

/// A JSON object whose values are not read yet.
pub struct Record<'d> {
    document: &'d Document,
    source: &'d str,
    fields: BTreeMap<String, &'d RawValue>,
}

impl Document {
    pub fn new(shown: String, content: String) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', content.as_bytes()).collect();
        Self { shown, content, line_ends }
    }

    /// The one object that the file holds.
    pub fn root(&self) -> Result<Record<'_>> {
        self.record(&self.content)
    }

    /// The object on each line that is not blank.
    pub fn lines(&self) -> impl Iterator<Item = Result<Record<'_>>> {
        self.content.lines().filter(|line| !line.trim().is_empty()).map(|line| self.record(line))
    }

    fn record<'d>(&'d self, source: &'d str) -> Result<Record<'d>> {
        let mut fields: BTreeMap<String, &RawValue> = self.parse(source, "this must be a JSON object")?;
        fields.retain(|_, value| !is_null(value));
        Ok(Record { document: self, source: source.trim_start(), fields })
    }

    /// Reads a part of the content. `wanted` is the message for sound JSON of another shape.
    fn parse<'d, T: Deserialize<'d>>(&self, part: &'d str, wanted: &str) -> Result<T> {
        serde_json::from_str(part).map_err(|cause| {
            let line = self.line_of(part) + cause.line().saturating_sub(1);
            if cause.is_data() {
                return self.fault(line, wanted);
            }
            // The parser's own line is counted from the start of the part.
            let cause_text = cause.to_string();
            let (reason, _) = cause_text.rsplit_once(" at line ").unwrap_or((&cause_text, ""));
            self.fault(line, &format!("this is not JSON: {reason}, at column {}", cause.column()))
        })
    }

    /// The line on which a slice of the content starts.
    fn line_of(&self, part: &str) -> usize {
        let offset = part.as_ptr().addr().saturating_sub(self.content.as_ptr().addr());
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn fault(&self, line: usize, message: &str) -> Error {
        let hint = "correct it and import again: nothing is filed twice";
        Finding::error(Code::BadSource, line, message).at(&self.shown).hint(hint).into()
    }
}

impl<'d> Record<'d> {
    pub fn file(&self) -> &str {
        &self.document.shown
    }

    /// Its file and line, as `path:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.document.shown, self.document.line_of(self.source))
    }

    pub fn fault(&self, message: &str) -> Error {
        self.document.fault(self.document.line_of(self.source), message)
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    pub fn has_list(&self, key: &str) -> bool {
        self.fields.get(key).is_some_and(|value| value.get().starts_with('['))
    }

    /// The first of a key's spellings that it has.
    pub fn spelling<'k>(&self, keys: &[&'k str]) -> Option<&'k str> {
        keys.iter().copied().find(|key| self.has(key))
    }

    /// A string, number or boolean as text, which is empty if there is none.
    pub fn text(&self, key: &str) -> Result<String> {
        match self.fields.get(key) {
            Some(value) => self.scalar(key, value),
            None => Ok(String::new()),
        }
    }

    /// Text that is fit to be part of an item's key.
    pub fn name(&self, key: &str) -> Result<String> {
        let name = self.text(key)?;
        self.require_name(&name)?;
        Ok(name)
    }

    pub fn require_name(&self, name: &str) -> Result<()> {
        if name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
            let shown = text::one_line(&text::inert(&text::shorten(name, 40)));
            return Err(self.fault(&format!("the name `{shown}` must be one line of at most {MAX_NAME_BYTES} bytes")));
        }
        Ok(())
    }

    pub fn id(&self) -> Result<String> {
        let id = self.name("id")?;
        if id.trim().is_empty() { Err(self.fault("this item has no `id`")) } else { Ok(id) }
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        match self.text(key)?.to_lowercase().as_str() {
            "true" => Ok(true),
            "false" | "" => Ok(false),
            _ => Err(self.fault(&format!("`{key}` must be true or false"))),
        }
    }

    /// A list of texts, with no blank one. A single text is a list of one.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        if self.has_list(key) {
            for value in self.elements(key)? {
                texts.push(self.scalar(key, value)?);
            }
        } else {
            texts.push(self.text(key)?);
        }
        texts.retain(|text| !text.trim().is_empty());
        Ok(texts)
    }

    /// A list of objects. One that is something else is an error of its own.
    pub fn records(&self, key: &str) -> Result<Vec<Result<Self>>> {
        Ok(self.elements(key)?.into_iter().map(|value| self.document.record(value.get())).collect())
    }

    /// The fields that hold an object, in the file's order.
    pub fn objects(&self) -> Vec<(&str, Result<Self>)> {
        let mut fields: Vec<_> = self.fields.iter().filter(|(_, value)| value.get().starts_with('{')).collect();
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        fields.into_iter().map(|(key, value)| (key.as_str(), self.document.record(value.get()))).collect()
    }

    /// A remark on each key that says something and is not among the known ones, which have spaces between.
    pub fn unmapped(&self, known: &str) -> Vec<String> {
        let mut remarks = Vec::new();
        for (key, value) in &self.fields {
            let is_empty = ["\"\"", "[]", "{}"].contains(&value.get());
            if !is_empty && !text::is_among(known, key) {
                remarks.push(format!("`{key}` has no place in a spec"));
            }
        }
        remarks
    }

    fn elements(&self, key: &str) -> Result<Vec<&'d RawValue>> {
        let Some(list) = self.fields.get(key) else { return Ok(Vec::new()) };
        let mut elements: Vec<&RawValue> = self.document.parse(list.get(), &format!("`{key}` must be a list"))?;
        elements.retain(|value| !is_null(value));
        Ok(elements)
    }

    fn scalar(&self, key: &str, value: &RawValue) -> Result<String> {
        let source = value.get();
        if source.starts_with(['"', '[', '{']) {
            return self.document.parse(source, &format!("`{key}` must hold text"));
        }
        // Some tools write the id 2 as `2.0`.
        Ok(source.strip_suffix(".0").unwrap_or(source).to_owned())
    }
}

fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}
