//! C#, whose tests are read by the patterns of other languages.

mod code;
mod results;

use super::Language;
use super::facts::Files;
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct CSharp;

impl Language for CSharp {
    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files { extensions: &["cs"], ..Files::default() }
    }
}
