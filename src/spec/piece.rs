//! What a reader of markdown finds at the top level of a body.

use std::ops::Range;

use pulldown_cmark::HeadingLevel;

/// One thing that the body holds at its top level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Heading(HeadingLevel),
    Block(Shape),
    /// A code fence that is never closed, however deep it is nested.
    OpenFence,
}

/// The kind of a block in a section.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Item,
    Paragraph,
    /// A heading that opens no section.
    Subheading,
    Other,
}

/// A body's pieces in order, each with its byte range in the file.
pub type Pieces = Vec<(Piece, Range<usize>)>;
