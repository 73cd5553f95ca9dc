//! Reads JSON that an agent wrote into serde types, so that a field of an odd type costs only itself.
//!
//! Give the struct `#[serde(default)]`, and each field that is not a `Value` one of the functions
//! here as its `deserialize_with`. They drop errors, which is sound only on a parsed tree, so start at `read`.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub fn read<'de, T: Deserialize<'de> + Default>(line: &'de Value) -> T {
    object(line).unwrap_or_default()
}

/// Reads a field, or gives its default if it has another type.
pub fn value<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(field: D) -> Result<T, D::Error> {
    Ok(T::deserialize(field).unwrap_or_default())
}

/// Reads a struct as `value` would, but only from an object: serde would also fill one from a list.
pub fn object<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(field: D) -> Result<T, D::Error> {
    Ok(field.deserialize_map(ObjectVisitor(PhantomData)).unwrap_or_default())
}

/// Reads a list of structs, each as `object` would.
pub fn objects<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(field: D) -> Result<Vec<T>, D::Error> {
    let items: Vec<Item<T>> = value(field)?;
    Ok(items.into_iter().map(|item| item.0).collect())
}

struct Item<T>(T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Item<T> {
    fn deserialize<D: Deserializer<'de>>(item: D) -> Result<Self, D::Error> {
        object(item).map(Self)
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields))
    }
}
