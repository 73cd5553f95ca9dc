//! Every file that an agent changed is in the candidate, or is named, flagged and kept.
