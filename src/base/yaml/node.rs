//! A YAML tree with line numbers, whose scalars stay the text that was typed.

/// A value, and the line on which it starts.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub line: usize,
    pub value: Value,
    /// Whether it is a scalar with no quotes around it.
    pub(super) is_plain: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

/// One key of a map, with the key's line and its value.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub key: String,
    pub line: usize,
    pub node: Node,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether a reader that types its scalars would take it for text.
    pub fn is_string(&self) -> bool {
        self.text().is_some_and(|text| !self.is_plain || !looks_typed(text))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(fields) = &self.value else { return None };
        fields.iter().find(|field| field.key == key).map(|field| &field.node)
    }

    /// The line of a key in an item of one of its lists, or the nearest to that.
    pub fn line_in(&self, list: &str, place: usize, key: &str) -> usize {
        let item = self.get(list).and_then(|list| list.items().get(place));
        item.map_or(self.line, |item| item.get(key).unwrap_or(item).line)
    }

    /// A list's items. One value stands for a list of one, and nothing for an empty list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::Null => &[],
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn extent(&self) -> Extent {
        let mut extent = Extent { bytes: size_of::<Field>(), depth: 0 };
        match &self.value {
            Value::Null => {}
            Value::Text(text) => extent.bytes += text.len(),
            Value::List(items) => {
                for item in items {
                    extent.add_child(item);
                }
            }
            Value::Map(fields) => {
                for field in fields {
                    extent.bytes += field.key.len();
                    extent.add_child(&field.node);
                }
            }
        }
        extent
    }
}

/// Roughly the memory that a copy of a node takes, and how deep it goes.
pub(super) struct Extent {
    pub bytes: usize,
    pub depth: usize,
}

impl Extent {
    fn add_child(&mut self, child: &Node) {
        let below = child.extent();
        self.bytes += below.bytes;
        self.depth = self.depth.max(below.depth + 1);
    }
}

/// Whether a scalar with no quotes spells a number, a boolean or null.
fn looks_typed(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).to_lowercase();
    let is_number = unsigned.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_hex = text.strip_prefix("0x").is_some_and(|digits| u128::from_str_radix(digits, 16).is_ok());
    is_number
        || is_hex
        || [".inf", ".nan"].contains(&unsigned.as_str())
        || ["true", "false", "null"].contains(&text.to_lowercase().as_str())
}
