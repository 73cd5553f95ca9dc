//! Swift, whose tests are read by the patterns of other languages.

use super::Language;
use super::facts::Files;

pub struct Swift;

impl Language for Swift {
    fn files(&self) -> Files {
        Files { extensions: &["swift"], test_classes: &["*Tests.swift"], ..Files::default() }
    }
}
