//! C#, whose tests are read by the patterns of other languages.

use super::Language;
use super::facts::Files;

pub struct CSharp;

impl Language for CSharp {
    fn files(&self) -> Files {
        Files { extensions: &["cs"], ..Files::default() }
    }
}
