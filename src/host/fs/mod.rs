//! Files: bounded reads, and writes that are whole or absent whenever the process dies.

mod error;
mod folders;
mod locking;
mod mirror;
mod paths;
mod reading;
mod shared_file;
mod space;
mod untrusted;
mod writing;

pub use error::failure;
pub use folders::{make_dir, make_private_dir, names_in, temp_dir, temp_dir_in, unsorted_names_in, walk};
pub use locking::{Lock, is_locked, lock, try_lock};
pub use mirror::{Mirror, Twins};
pub use paths::{canonical, with_slashes, without_dots};
pub use reading::{MIB, changed_since, read, read_end, read_text, same_content};
pub use shared_file::SharedFile;
pub use space::or_disk_full;
pub use untrusted::{clear_path, copy, create_unsynced, read_nofollow, remove, rewrite_nofollow, write_nofollow};
pub use writing::{
    create, create_with_mode, link, link_or_move, move_file, remove_empty_folders, remove_with_empty_folders, rename,
    write, write_through_link,
};

pub use super::os::{file_number, let_owner_read, path_from};
pub use super::programs::is_runnable;
