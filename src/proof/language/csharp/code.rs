//! How C# tests are written.

use crate::proof::code::Code;

pub struct Source;

impl Code for Source {}
