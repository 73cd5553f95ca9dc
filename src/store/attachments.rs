//! The files that go with a spec. They are kept by its id, so they stay put while it moves.

use std::path::Path;

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::config::project::ATTACHMENTS;
use crate::host::fs;
use crate::spec::{Attachment, MAX_ATTACHMENT_BYTES, Spec, SpecId};

pub fn folder_of(id: &SpecId) -> ProjectPath {
    ProjectPath::new(format!("{ATTACHMENTS}/{id}"))
}

pub fn path_of(id: &SpecId, attachment: &Attachment) -> ProjectPath {
    ProjectPath::new(format!("{}/{}", folder_of(id), attachment.name()))
}

/// The paths of all that a spec lists.
pub fn paths(spec: &Spec) -> Vec<ProjectPath> {
    spec.attachments.iter().map(|attachment| path_of(&spec.id, attachment)).collect()
}

/// The paths of those that could be read.
pub fn sound_paths(spec: &Spec) -> Vec<ProjectPath> {
    let sound = spec.attachments.iter().filter(|attachment| attachment.digest.is_some());
    sound.map(|attachment| path_of(&spec.id, attachment)).collect()
}

/// Reads a spec's text, and the attachments that it lists.
pub fn parse_with(root: &Path, content: &str, file_stem: &str) -> Spec {
    let mut spec = Spec::parse(content, file_stem);
    take_digests(root, &mut spec);
    spec
}

/// Gives a spec the digest of each of its attachments below `root`, or a finding for one that cannot be read.
pub fn take_digests(root: &Path, spec: &mut Spec) {
    for attachment in &mut spec.attachments {
        let path = path_of(&spec.id, attachment);
        match read(root, &path) {
            Ok(bytes) => attachment.digest = Some(Attachment::digest_of(&bytes)),
            Err(finding) => spec.findings.push(Finding { line: spec.lines.attachments.unwrap_or(1), ..finding }),
        }
    }
}

/// Copies a spec's attachments to `folder` below `top`, where a sandboxed command may have left links.
pub fn hand_over(root: &Path, spec: &Spec, top: &Path, folder: &str) -> Result<()> {
    fs::clear_path(top, folder)?;
    for attachment in &spec.attachments {
        let path = path_of(&spec.id, attachment);
        let bytes = read(root, &path).map_err(|finding| finding.at(&path))?;
        fs::write_nofollow(top, &format!("{folder}/{}", attachment.name()), bytes)?;
    }
    Ok(())
}

/// Whether a link leads to this place, by which a repository could have any of the user's files given to an agent.
pub fn is_linked(root: &Path, path: &ProjectPath) -> bool {
    let steps = Path::new(path.as_str()).ancestors();
    steps.take_while(|step| step.starts_with(ATTACHMENTS)).any(|step| root.join(step).is_symlink())
}

fn read(root: &Path, path: &ProjectPath) -> Result<Vec<u8>, Finding> {
    let fault = |cause: &str| Finding::error(Code::BadAttachment, 1, format!("the attachment {path} {cause}"));
    if is_linked(root, path) {
        return Err(fault("is a link, or is below one").hint("put the file itself there"));
    }
    match fs::read(&root.join(path.as_str()), MAX_ATTACHMENT_BYTES) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err(fault("is missing").hint("put it there, or take it out of `attachments`")),
        Err(cause) => {
            Err(fault(&format!("is of no use: {}", cause.message)).hint("replace it, or take it out of `attachments`"))
        }
    }
}
