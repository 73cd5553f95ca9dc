//! A YAML tree with line numbers, whose scalars stay the text that was typed.

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub line: usize,
    pub value: Value,
    /// A scalar with no quotes around it.
    pub(super) is_plain: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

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
        let is_typed = |text: &str| {
            let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).to_lowercase();
            let is_number = unsigned.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
            let is_hex = text.strip_prefix("0x").is_some_and(|digits| u128::from_str_radix(digits, 16).is_ok());
            is_number
                || is_hex
                || [".inf", ".nan"].contains(&unsigned.as_str())
                || ["true", "false", "null"].contains(&text.to_lowercase().as_str())
        };
        self.text().is_some_and(|text| !self.is_plain || !is_typed(text))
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

    /// Roughly the memory that a copy takes, and how deep it goes.
    pub(super) fn extent(&self) -> (usize, usize) {
        let own = size_of::<Field>();
        let add = |(bytes, depth): (usize, usize), key: usize, child: &Node| {
            let (more, below) = child.extent();
            (bytes + key + more, depth.max(below + 1))
        };
        match &self.value {
            Value::Null => (own, 0),
            Value::Text(text) => (own + text.len(), 0),
            Value::List(items) => items.iter().fold((own, 0), |sum, item| add(sum, 0, item)),
            Value::Map(fields) => fields.iter().fold((own, 0), |sum, field| add(sum, field.key.len(), &field.node)),
        }
    }
}
