//! Nothing that holds a person's unmerged work is deleted unasked.
