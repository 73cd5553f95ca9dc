//! How sure a reviewer must be, from a taskpack or from a decision policy.

use std::path::Path;

use serde::Deserialize;

use super::document::{Document, Metadata};
use crate::agent::Thresholds;
use crate::base::error::Result;
use crate::config::project::Project;

/// How sure a reviewer must be.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Decisions {
    enabled: Option<bool>,
    min_confidence: Option<f64>,
    confirm_threshold: Option<f64>,
}

impl Decisions {
    pub fn thresholds(&self, document: &Document, field: &str) -> Result<Thresholds> {
        let usual = Thresholds::default();
        let act = self.min_confidence.unwrap_or(usual.act);
        let confirm = self.confirm_threshold.unwrap_or(usual.confirm.min(act));
        if !(0.5..=1.0).contains(&act) || !(0.0..=act).contains(&confirm) {
            return Err(document.invalid(field, "`minConfidence` is from 0.5 to 1, and `confirmThreshold` no higher"));
        }
        Ok(if self.enabled == Some(false) { usual } else { Thresholds { act, confirm } })
    }
}

pub fn read_decisions(file: &Path, project: &Project) -> Result<Thresholds> {
    #[derive(Deserialize)]
    struct File {
        #[serde(rename = "metadata")]
        _label: Option<Metadata>,
        spec: Decisions,
    }
    let document = Document::open_trusted(file, "DecisionPolicy", project)?;
    document.read::<File>()?.spec.thresholds(&document, "spec")
}
