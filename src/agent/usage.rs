//! What an agent has spent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `None` is unknown, which is not zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Input and output, less what was read from the cache.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Usage {
    /// `None` where the agent does not say.
    pub fn cost(self) -> Option<String> {
        self.usd.map(|usd| format!("${usd:.2}")).or(self.tokens.map(|tokens| format!("{tokens} tokens")))
    }

    pub fn plus(self, other: Self) -> Self {
        let tokens = [self.tokens, other.tokens].into_iter().flatten().reduce(u64::saturating_add);
        Self { tokens, usd: [self.usd, other.usd].into_iter().flatten().reduce(|left, right| left + right) }
    }
}
