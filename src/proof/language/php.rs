//! PHP, with PHPUnit.

use super::Language;
use super::facts::{Files, Interpreter, Runners};

pub struct Php;

impl Language for Php {
    fn files(&self) -> Files {
        Files { test_classes: &["*Test.php"], runner_settings: &["phpunit.xml*"], ..Files::default() }
    }

    fn runners(&self) -> Runners {
        Runners {
            interpreters: &[Interpreter { programs: "php", valued: "-d -c", preloads: "", inline: "-r -l" }],
            ..Runners::default()
        }
    }
}
