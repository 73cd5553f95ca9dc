//! Reads a YAML tree into serde types. A mismatch is reported at the line of the value at fault.

use std::fmt;

use serde::de;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::{Node, Value};
use crate::base::code::Code;
use crate::base::finding::Finding;

impl Node {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Finding> {
        T::deserialize(self).map_err(|mismatch| self.finding(mismatch))
    }

    /// Reports a mismatch at its own line, or at this node's if it has none.
    pub fn finding(&self, mismatch: Mismatch) -> Finding {
        Finding::error(Code::BadValue, mismatch.line.unwrap_or(self.line), mismatch.message)
            .hint("correct the key or the value as the message says")
    }

    /// Gives a mismatch this node's line, unless a node below gave it one.
    fn locate<T>(&self, result: Result<T, Mismatch>) -> Result<T, Mismatch> {
        result.map_err(|mismatch| Mismatch { line: mismatch.line.or(Some(self.line)), ..mismatch })
    }
}

/// A value that does not fit the type that was asked for.
#[derive(Debug)]
pub struct Mismatch {
    line: Option<usize>,
    message: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { line: None, message: message.to_string() }
    }
}

/// A map's key, read so that an unknown one is reported at its own line.
struct Key<'a>(&'a super::Field);

impl<'de> Deserializer<'de> for Key<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(&self.0.key).map_err(|mismatch| Mismatch { line: Some(self.0.line), ..mismatch })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Mismatch> for Key<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl IntoDeserializer<'_, Mismatch> for &Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A scalar becomes a number or a boolean only where the type asks for one.
macro_rules! parsed_on_request {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            match self.text().and_then(|text| text.to_lowercase().parse().ok()) {
                Some(value) => self.locate(visitor.$visit(value)),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.locate(match &self.value {
            Value::Null => visitor.visit_unit(),
            Value::Text(text) => visitor.visit_str(text),
            Value::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
            Value::Map(fields) => {
                visitor.visit_map(MapDeserializer::new(fields.iter().map(|field| (Key(field), &field.node))))
            }
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.locate(if self.value == Value::Null { visitor.visit_none() } else { visitor.visit_some(self) })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.locate(visitor.visit_seq(SeqDeserializer::new(self.items().iter())))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.text() {
            Some(text) => self.locate(visitor.visit_enum(text.to_lowercase().into_deserializer())),
            None => self.deserialize_any(visitor),
        }
    }

    parsed_on_request! {
        deserialize_bool => visit_bool, deserialize_u16 => visit_u64, deserialize_u32 => visit_u64, deserialize_u64 => visit_u64,
        deserialize_f64 => visit_f64
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 f32 char str string bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct map struct identifier ignored_any
    }
}
