//! The list in which a change's author names the tests for each criterion.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Criterion, CriterionStatus};

/// The variable that names the list's file.
pub const LINKS_VARIABLE: &str = "LOOP_FACTORY_CRITERIA";
pub const LINKS_EXAMPLE: &str = r#"{"1": ["tests/test_a.py::test_x"]}"#;
pub const MAX_LINKS_BYTES: u64 = 64 * 1024;
const MOST_TESTS: usize = 20;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a criterion needs a test's name, or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Links {
    #[default]
    Absent,
    /// It says why.
    Unreadable(String),
    /// The names of the tests, by each criterion's number.
    Given(BTreeMap<usize, Vec<String>>),
}

impl Links {
    pub fn parse(json: &str) -> Self {
        if json.len() as u64 >= MAX_LINKS_BYTES {
            return Self::Unreadable(format!("it is over {} kB", MAX_LINKS_BYTES / 1024));
        }
        let listed: BTreeMap<String, Names> = match serde_json::from_str(json.trim_start_matches('\u{feff}')) {
            Ok(listed) => listed,
            Err(fault) => return Self::Unreadable(fault.to_string()),
        };
        let mut given = BTreeMap::new();
        for (key, names) in listed {
            let Ok(number) = key.trim().parse() else {
                return Self::Unreadable(format!("`{key}` is not the number of a criterion"));
            };
            let mut tests = match names {
                Names::One(name) => vec![name],
                Names::Many(names) => names,
            };
            tests.retain(|test| !test.trim().is_empty());
            tests.truncate(MOST_TESTS);
            given.insert(number, tests);
        }
        Self::Given(given)
    }

    /// The list that an earlier judgement had, for those of the `criteria` that are still worded as they were then.
    pub fn recorded(judged: &[Criterion], criteria: &[String]) -> Self {
        if judged.iter().all(|criterion| criterion.status == CriterionStatus::Unlinked) {
            return Self::Absent;
        }
        let tests_of = |text: &String| Some(judged.iter().find(|old| old.text == *text)?.tests.clone());
        Self::Given((1..).zip(criteria).filter_map(|(number, text)| Some((number, tests_of(text)?))).collect())
    }

    pub fn is_absent(&self) -> bool {
        *self == Self::Absent
    }

    /// As an agent would write it. `None` unless it was given.
    pub fn to_json(&self) -> Option<String> {
        let Self::Given(given) = self else { return None };
        serde_json::to_string(given).ok()
    }

    pub(super) fn tests_for(&self, number: usize) -> &[String] {
        match self {
            Self::Given(given) => given.get(&number).map_or(&[], Vec::as_slice),
            Self::Absent | Self::Unreadable(_) => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_as_people_save_it_and_a_fault_is_named() {
        let given = Links::Given([(1, vec!["a".to_owned()]), (2, vec!["b".to_owned()])].into());
        assert_eq!(Links::parse("\u{feff}{\r\n\"1\": \"a\",\r\n\" 2\": [\"b\", \" \"]}\r\n"), given);
        for (json, why) in [("{\"one\": []}", "`one` is not the number"), ("[]", "expected a map"), ("{\n1", "line 2")]
        {
            assert!(matches!(Links::parse(json), Links::Unreadable(said) if said.contains(why)), "{json}");
        }
    }
}
