//! Matches a test's id from its runner with its name in the source.

/// Whether the id, after its file or package, holds the name as a whole word or phrase.
pub(super) fn has_name(id: &str, name: &str) -> bool {
    let test = id.split_once("::").map_or(id, |(_, test)| test);
    let is_in_a_word = |letter: Option<char>| letter.is_some_and(|letter| letter.is_alphanumeric() || letter == '_');
    !name.is_empty()
        && test.match_indices(name).any(|(start, _)| {
            !is_in_a_word(test[..start].chars().next_back()) && !is_in_a_word(test[start + name.len()..].chars().next())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_whole_and_not_in_the_file_s_path() {
        assert!(has_name("tests/test_a.py::TestSums::test_add[1-2]", "test_add"));
        assert!(has_name("a.test.js::sums > adds two", "adds two"));
        assert!(!has_name("tests/test_a.py::test_add_more", "test_add"));
        assert!(!has_name("tests/test_add.py::test_other", "test_add"));
        assert!(!has_name("a::b", ""));
    }
}
