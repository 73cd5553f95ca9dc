//! The `[breaker]` table of the settings.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::Error as _;

use super::{Limits, Mode};

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    pub mode: Mode,
    /// Which chats the hooks watch.
    pub conversations: Conversations,
    #[serde(deserialize_with = "within::<2, 20, _>")]
    max_failures: u32,
    #[serde(deserialize_with = "within::<3, 50, _>")]
    max_repeats: u32,
    #[serde(deserialize_with = "within::<3, 100_000, _>")]
    max_polls: u32,
    #[serde(deserialize_with = "within::<7, 3650, _>")]
    pub keep_days: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Conversations {
    /// Only the chats that took a spec.
    Spec,
    All,
}

impl Default for Tuning {
    fn default() -> Self {
        let Limits { max_failures, max_repeats, max_polls, .. } = Limits::default();
        Self {
            mode: Mode::Halt,
            conversations: Conversations::Spec,
            max_failures,
            max_repeats,
            max_polls,
            keep_days: 30,
        }
    }
}

impl Tuning {
    pub fn limits(&self) -> Limits {
        Limits {
            max_failures: self.max_failures,
            max_repeats: self.max_repeats,
            max_polls: self.max_polls,
            ..Limits::default()
        }
    }
}

/// Reads a number that must be in a range.
fn within<'de, const LEAST: u32, const MOST: u32, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<u32, D::Error> {
    let number = u32::deserialize(deserializer)?;
    if !(LEAST..=MOST).contains(&number) {
        return Err(D::Error::custom(format!("it must be from {LEAST} to {MOST}")));
    }
    Ok(number)
}
