//! Lists that keep only their latest items, so that a run's state never grows past a fixed size.

/// Adds an item at the end, and drops the oldest to leave no more than `most`.
pub fn remember<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.drain(..(list.len() + 1).saturating_sub(most));
    list.push(item);
}

/// Takes the first item that matches out of the list, so that it can be remembered again as the latest.
pub fn take<T>(list: &mut Vec<T>, matches: impl Fn(&T) -> bool) -> Option<T> {
    let place = list.iter().position(matches)?;
    Some(list.remove(place))
}
