//! Stash, reset, clean, switch and revert never wedge the queue.
