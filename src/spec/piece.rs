//! What a reader of markdown finds at the top level of a body.

use pulldown_cmark::HeadingLevel;

/// What the body holds at its top level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Heading(HeadingLevel),
    Block(Shape),
    /// At any level.
    OpenFence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Item,
    Paragraph,
    Other,
}
