//! Matches a test's id from its runner with its name in the source.

use std::path::Path;

use super::file_names::extension;
use super::language;

/// Whether the id, after its file or package, holds the name as a whole word or phrase.
pub fn has_name(id: &str, name: &str) -> bool {
    let test = id.split_once("::").map_or(id, |(_, test)| test);
    let is_in_a_word = |letter: Option<char>| letter.is_some_and(|letter| letter.is_alphanumeric() || letter == '_');
    !name.is_empty()
        && test.match_indices(name).any(|(start, _)| {
            !is_in_a_word(test[..start].chars().next_back()) && !is_in_a_word(test[start + name.len()..].chars().next())
        })
}

/// A test's own name, without its file, its groups and its parameters.
pub fn own_name(id: &str) -> &str {
    let test = id.split_once("::").map_or(id, |(_, test)| test);
    if let Some((_, title)) = test.rsplit_once(" > ") {
        return title;
    }
    let plain = test.split(['[', '(', '/']).next().unwrap_or(test);
    if plain.contains(' ') { test } else { plain.rsplit([':', '.', '#']).next().unwrap_or(plain) }
}

/// The file in an id, or in what an agent calls a test, if it opens with one.
pub fn file_of(id: &str) -> Option<&str> {
    let unit = id.split("::").next()?.split(" > ").next()?.trim_start_matches("./");
    let is_source = language::each(|language| language.files().extensions).any(|known| known == extension(unit));
    is_source.then_some(unit)
}

/// Those of the ids that an agent may mean by a name, which it may spell as its runner does or as the source does.
pub fn meant_by<'i>(name: &str, ids: impl Iterator<Item = &'i str>) -> Vec<&'i str> {
    let name = name.trim();
    let file = file_of(name);
    let is_in_its_file = |id: &&str| match (file, file_of(id)) {
        (Some(named), Some(own)) => Path::new(named).ends_with(own) || Path::new(own).ends_with(named),
        _ => true,
    };
    let ids: Vec<&str> = ids.filter(is_in_its_file).collect();
    let is_exact =
        |id: &&str| id.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '/']));
    let exact: Vec<&str> = ids.iter().copied().filter(is_exact).collect();
    if !exact.is_empty() {
        return exact;
    }
    let own = own_name(name);
    let is_spelt_with_spaces =
        |id: &str| id.contains(" > ") && name.ends_with(&id.split("::").last().unwrap_or(id).replace(" > ", " "));
    let mut alike: Vec<&str> = ids.into_iter().filter(|id| own_name(id) == own || is_spelt_with_spaces(id)).collect();
    // Of several with one name, those that share the most of its other words.
    let shared =
        |id: &str| name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| id.contains(word)).count();
    let most = alike.iter().map(|id| shared(id)).max();
    alike.retain(|id| Some(shared(id)) == most);
    alike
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

    #[test]
    fn an_agent_may_name_a_test_as_its_runner_does_or_as_the_source_does() {
        let ids = [
            "tests/test_a.py::Sums::test_add[1]",
            "tests/test_a.py::Sums::test_add[2]",
            "tests/test_a.py::test_add_more",
            "src/a.test.ts::sums > adds two",
            "calc/lib::tests::halves",
            "example.com/calc::TestThird/of_zero",
            "x.CalcTest::doubles",
            "x.OtherTest::doubles",
        ];
        let cases: [(&str, &[usize]); 12] = [
            ("tests/test_a.py::Sums::test_add", &[0, 1]),
            ("tests/test_a.py::Sums::test_add[2]", &[1]),
            ("test_add", &[0, 1]),
            ("tests/test_b.py::test_add", &[]),
            ("tests/test_a.py", &[]),
            ("./src/a.test.ts::adds two", &[3]),
            ("sums adds two", &[3]),
            ("src/lib.rs::tests::halves", &[4]),
            ("calc_test.go::TestThird", &[5]),
            ("CalcTest#doubles", &[6]),
            ("x.OtherTest.doubles", &[7]),
            ("", &[]),
        ];
        for (name, places) in cases {
            let expected: Vec<&str> = places.iter().map(|&place| ids[place]).collect();
            assert_eq!(meant_by(name, ids.into_iter()), expected, "{name}");
        }
    }
}
