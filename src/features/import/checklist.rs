//! How far a list of tasks has got, going by its checkboxes.

use super::markdown::{Checkbox, Section};

#[derive(Debug, Default, Clone, Copy)]
pub struct Progress {
    pub ticked: usize,
    pub open: usize,
}

impl Progress {
    pub fn of<'s>(sections: impl IntoIterator<Item = &'s Section<'s>>) -> Self {
        let mut progress = Self::default();
        for section in sections {
            for checkbox in &section.checkboxes {
                progress.add(checkbox);
            }
        }
        progress
    }

    pub fn add(&mut self, checkbox: &Checkbox<'_>) {
        // Kiro marks a task that may be left out as `[ ]*`.
        let is_optional = checkbox.rest.starts_with("* ") || checkbox.rest.starts_with("\\* ");
        if checkbox.is_ticked {
            self.ticked += 1;
        } else if !is_optional {
            self.open += 1;
        }
    }

    /// Whether it has tasks, and all are ticked.
    pub fn is_finished(self) -> bool {
        self.ticked > 0 && self.open == 0
    }

    /// A remark on work that was begun, some of whose criteria may hold already.
    pub fn remark(self) -> Option<String> {
        if self.ticked == 0 {
            return None;
        }
        Some(format!("it was begun: {} of {} tasks ticked", self.ticked, self.ticked + self.open))
    }
}
