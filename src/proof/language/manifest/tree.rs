//! Picks settings out of a manifest that is a tree of keys, in JSON, TOML, YAML or INI.

use serde_json::Value;

use super::format::Format;
use super::setting::{Counts, Setting};
use crate::base::text::is_among;

/// Past this size lines are not looked for, since each takes a search of the text.
const LONGEST_SEARCHED: usize = 256 << 10;

/// Keys are asked for by paths such as `tool/pytest`, with spaces between. A key that ends in `*` is any that begins so.
pub struct Tree<'a> {
    text: &'a str,
    root: Value,
}

/// A value in a tree.
pub struct Entry<'t> {
    pub keys: Vec<&'t str>,
    pub value: &'t Value,
    pub line: Option<usize>,
}

impl<'a> Tree<'a> {
    pub fn parse(format: Format, text: &'a str) -> Option<Self> {
        Some(Self { text, root: format.parse(text)? })
    }

    pub fn entries(&self, paths: &str) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for path in paths.split_whitespace() {
            let mut found = vec![(Vec::new(), &self.root)];
            for wanted in path.split('/') {
                let fits = |key: &str| wanted.strip_suffix('*').map_or(key == wanted, |start| key.starts_with(start));
                let mut below = Vec::new();
                for (keys, value) in found {
                    let fields = value.as_object().into_iter().flatten().filter(|(key, _)| fits(key));
                    below.extend(fields.map(|(key, value)| ([keys.as_slice(), &[key.as_str()]].concat(), value)));
                }
                found = below;
            }
            entries.extend(found.into_iter().map(|(keys, value)| Entry { line: self.line_of(&keys), keys, value }));
        }
        entries
    }

    /// Each value whole.
    pub fn values(&self, counts: Counts, paths: &str) -> Vec<Setting> {
        self.entries(paths).iter().map(|entry| entry.setting(counts, entry.value.clone())).collect()
    }

    /// Each item of each list.
    pub fn items(&self, counts: Counts, paths: &str) -> Vec<Setting> {
        let each = |entry: &Entry<'_>| -> Vec<Setting> {
            items(entry.value).iter().map(|item| entry.setting(counts, item.clone())).collect()
        };
        self.entries(paths).iter().flat_map(each).collect()
    }

    /// Each table, less the keys that change no verdict.
    pub fn tables(&self, paths: &str, harmless: &str) -> Vec<Setting> {
        let mut settings = self.values(Counts::Always, paths);
        for table in settings.iter_mut().filter_map(|setting| setting.value.as_object_mut()) {
            table.retain(|key, _| !is_among(harmless, key));
        }
        settings
    }

    /// What only some tools read. Each row has the tools, and then the paths.
    pub fn of_tools(&self, rows: &[(&'static str, &str)]) -> Vec<Setting> {
        let of_row = |&(tools, paths): &(&'static str, &str)| {
            self.values(Counts::Always, paths).into_iter().map(move |setting| setting.only_with(tools))
        };
        rows.iter().flat_map(of_row).collect()
    }

    /// The line of a key, found by looking for each of the keys that lead to it in turn.
    fn line_of(&self, keys: &[&str]) -> Option<usize> {
        if self.text.len() > LONGEST_SEARCHED {
            return None;
        }
        let mut place = 0;
        for key in keys {
            let is_key = |start: &usize| {
                let after = self.text[start + key.len()..].trim_start_matches(['"', '\'', ' ']);
                after.starts_with(['=', ':', '.', ']'])
                    && !self.text[..*start].ends_with(|letter: char| letter.is_alphanumeric() || "-_".contains(letter))
            };
            place = self.text[place..].match_indices(key).map(|(start, _)| place + start).find(is_key)? + key.len();
        }
        Some(self.text[..place].matches('\n').count() + 1)
    }
}

impl Entry<'_> {
    pub fn setting(&self, counts: Counts, value: Value) -> Setting {
        Setting::new(counts, self.keys.join("."), value, self.line)
    }

    /// It as a dependency that is named by its key. `source` is null for the usual registry.
    pub fn dependency(&self, source: Value) -> Setting {
        Setting::new(Counts::WhenRedirected, self.keys.last().copied().unwrap_or_default(), source, self.line)
    }

    /// Its fields of these names, or null if it has none of them.
    pub fn fields(&self, names: &str) -> Value {
        let fields = self.value.as_object().into_iter().flatten().filter(|(key, _)| is_among(names, key));
        let fields: serde_json::Map<_, _> = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        if fields.is_empty() { Value::Null } else { fields.into() }
    }
}

/// The items of a list. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
