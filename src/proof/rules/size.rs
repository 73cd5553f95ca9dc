//! Files too large to go into history unseen, such as a core dump.

use std::collections::HashMap;

use super::MAX_FLAGS;
use super::flag::{Flag, FlagKind};
use crate::base::ids::BlobId;
use crate::host::fs::MIB;
use crate::host::git::Change;

const MAX_FILE_MIB: u64 = 10;

/// A flag for each file that is over the limit, and was not before. One that only moved gets none.
pub fn large_files(changes: &[Change], sizes: &HashMap<BlobId, u64>) -> Vec<Flag> {
    let large = |blob: &Option<BlobId>| sizes.get(blob.as_ref()?).filter(|size| **size > MAX_FILE_MIB * MIB);
    let mut flags = Vec::new();
    for change in changes {
        let Some(size) = large(&change.blob) else { continue };
        let was_here = large(&change.before).is_some() || changes.iter().any(|other| other.before == change.blob);
        if !was_here && flags.len() < MAX_FLAGS {
            let reason = format!("it is {} MiB, and the limit is {MAX_FILE_MIB} MiB", size.div_ceil(MIB));
            flags.push(Flag::new(FlagKind::LargeFile, format!("{}: {reason}", change.path)));
        }
    }
    flags
}
