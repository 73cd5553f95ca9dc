//! Takes apart and joins paths that are written with `/`, as git writes them.

use crate::base::text::file_name;

/// What follows the last `.` of a file's name. It is empty if the name has none.
pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn without_extension(path: &str) -> &str {
    path.strip_suffix(extension(path)).map_or(path, |rest| rest.trim_end_matches('.'))
}

/// Follows a relative path from a folder. Gives `None` if it leaves the repository.
pub fn joined(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether a file opens by saying that a program wrote it.
pub fn is_generated(text: &str) -> bool {
    let opening = &text[..text.floor_char_boundary(512)];
    ["@generated", "DO NOT EDIT"].iter().any(|mark| opening.contains(mark))
}
