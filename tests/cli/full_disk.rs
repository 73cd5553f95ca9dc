//! A step that fails on a full disk is undone or can be resumed.
