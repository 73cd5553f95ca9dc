//! What an agent has spent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The tokens and dollars spent. `None` is unknown, which is not zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Input and output, less what was read from the cache.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Usage {
    /// The cost in words: dollars if they are known, else tokens. `None` where the agent does not say.
    pub fn cost(self) -> Option<String> {
        match (self.usd, self.tokens) {
            (Some(usd), _) => Some(format!("${usd:.2}")),
            (None, Some(tokens)) => Some(format!("{tokens} tokens")),
            (None, None) => None,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let usd = [self.usd, other.usd].into_iter().flatten().reduce(|left, right| left + right);
        Self { tokens: sum_of_known([self.tokens, other.tokens]), usd }
    }
}

/// Adds up the counts that are known. `None` if none is.
pub fn sum_of_known(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
