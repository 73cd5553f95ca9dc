//! PHP, with PHPUnit.

use super::Language;
use super::facts::{Files, Runners};

pub struct Php;

impl Language for Php {
    fn files(&self) -> Files {
        Files { runner_settings: &["phpunit.xml*"], ..Files::default() }
    }

    fn runners(&self) -> Runners {
        Runners { interpreters: &["php"], ..Runners::default() }
    }
}
