//! Shapes for JSON Schemas, where a reader takes a value in more than one form.

use schemars::JsonSchema;

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
pub enum Either<One, Other> {
    One(One),
    Other(Other),
}

pub type OneOrMany<Item> = Either<Item, Vec<Item>>;
