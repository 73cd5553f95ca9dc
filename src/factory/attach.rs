//! Copies the files that are given to `new` into the factory.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::ProjectPath;
use crate::config::project::{self, Project};
use crate::host::{fs, mask};
use crate::spec::{Attachment, MAX_ATTACHMENT_BYTES, SpecId};
use crate::store::attachments;

/// Files that have been read and checked, and are not in the factory yet.
pub struct FilesToAttach(Vec<(Attachment, Vec<u8>)>);

impl FilesToAttach {
    pub fn read(cwd: &Path, files: &[PathBuf]) -> Result<Self> {
        if let Some(folder) = files.iter().find(|file| cwd.join(file).is_dir()) {
            return Err(refusal(folder, "it is a folder").hint("attach each of its files"));
        }
        let named = Attachment::all_named(&names_of(files))
            .map_err(|reason| Error::usage(Code::BadAttachment, reason).hint("rename it, or leave it out"))?;
        let mut all = Vec::new();
        for (attachment, file) in named.into_iter().zip(files) {
            all.push((attachment, read_file(cwd, file)?));
        }
        Ok(Self(all))
    }

    /// Writes the files, and then has their spec written. If either fails, no new file is left.
    ///
    /// The spec comes last, so that a command which is killed has not happened, and can be run again.
    pub fn write_before<T>(&self, project: &Project, id: &SpecId, write_spec: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut created = Vec::new();
        let written = self.write(project, id, &mut created).and_then(|()| write_spec());
        if written.is_err() {
            for path in created {
                // The first failure is the one to report.
                let _ = fs::remove_with_empty_folders(&project.path(&path), &project.path(project::FACTORY));
            }
        }
        written
    }

    fn write(&self, project: &Project, id: &SpecId, created: &mut Vec<ProjectPath>) -> Result<()> {
        for (attachment, bytes) in &self.0 {
            let path = attachments::path_of(id, attachment);
            if attachments::is_linked(&project.root, &path) {
                return Err(in_the_way(&path, "is a link, or is below one"));
            }
            if fs::create(&project.path(&path), bytes)? {
                created.push(path);
                continue;
            }
            let present = fs::read(&project.path(&path), MAX_ATTACHMENT_BYTES);
            if !present.is_ok_and(|present| present.as_ref() == Some(bytes)) {
                return Err(in_the_way(&path, "exists, and holds something else"));
            }
        }
        Ok(())
    }
}

/// The name under which each file is attached.
pub fn names_of(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy().into_owned()).collect()
}

fn read_file(cwd: &Path, file: &Path) -> Result<Vec<u8>> {
    let bytes = match fs::read(&cwd.join(file), MAX_ATTACHMENT_BYTES) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Err(refusal(file, "there is no such file").hint("check its path")),
        Err(cause) if cause.code == Code::TooLarge => {
            return Err(refusal(file, &cause.message).hint("attach the part that matters"));
        }
        Err(cause) => return Err(refusal(file, &cause.message).hint(cause.hint)),
    };
    // It is committed and given to agents byte for byte, so nothing can mask it later.
    if mask::holds_known_secret(&String::from_utf8_lossy(&bytes)) {
        return Err(refusal(file, "it holds the value of one of your secrets").hint("attach a copy without that"));
    }
    Ok(bytes)
}

fn refusal(file: &Path, cause: &str) -> Error {
    Error::usage(Code::BadAttachment, format!("cannot attach {}: {cause}", file.display()))
}

fn in_the_way(path: &ProjectPath, cause: &str) -> Error {
    Error::usage(Code::BadAttachment, format!("{path} {cause}")).hint("remove it, or choose another id with `--id`")
}
