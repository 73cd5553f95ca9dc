//! The sizes of blobs, without reading them.

use std::collections::HashMap;

use super::Repository;
use crate::base::error::Result;
use crate::base::ids::BlobId;

impl Repository {
    /// The size of each that is here, in bytes. A submodule's commit is not.
    pub fn sizes_of<'a>(&self, blobs: impl Iterator<Item = &'a BlobId>) -> Result<HashMap<BlobId, u64>> {
        let asked: String = blobs.map(|blob| format!("{blob}\n")).collect();
        let answer = self.git(["cat-file", "--batch-check=%(objectname) %(objectsize)"]).input(asked).text()?;
        let pairs = answer.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.filter_map(|(blob, size)| Some((BlobId::new(blob), size.parse().ok()?))).collect())
    }
}
