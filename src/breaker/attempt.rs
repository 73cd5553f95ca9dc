//! One message of the model is one attempt, however many calls it holds: the model saw none of their results between.

use serde::{Deserialize, Serialize};

/// No real message repeats itself more. Past this, a gateway that gives all messages one id no longer blinds the breaker.
const MOST_REPEATS: u32 = 16;
const MOST_REMEMBERED: usize = 64;

/// What has been counted of the latest message.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Attempt {
    message: Option<u64>,
    counted: Vec<u64>,
    repeats: u32,
}

impl Attempt {
    /// Notes the digest of the message that the next step is from, which is `None` if that is unknown.
    pub fn go_on_with(&mut self, message: Option<u64>) {
        if message != self.message {
            *self = Self { message, ..Self::default() };
        }
    }

    /// Whether this message has had this already. If not, it has now.
    pub fn repeats(&mut self, key: u64) -> bool {
        if self.message.is_none() || self.repeats >= MOST_REPEATS {
            return false;
        }
        let is_known = self.counted.contains(&key);
        if is_known {
            self.repeats += 1;
        } else {
            super::bounded::remember(&mut self.counted, key, MOST_REMEMBERED);
        }
        is_known
    }
}
