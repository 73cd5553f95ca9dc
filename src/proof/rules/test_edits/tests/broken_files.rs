//! Whatever is cut out of a test file or put into it, the rules give a verdict and do not panic.

use proptest::prelude::*;
use proptest::sample::Index;

use super::tables::samples;
use crate::proof::rules::in_memory::{kinds, with_review};
use crate::proof::rules::{Overlay, written_tests};

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..crate::seeded() })]
    #[test]
    fn a_damaged_file_gets_a_verdict_and_the_same_file_gets_no_flag(
        sample: Index,
        start: Index,
        length in 0..40_usize,
        inserted in r#"(é|\n|\r|\t| |["'`(){}\[\]<>#@$\\.,:;=!|]|//|/\*|///|```|>>> |@test |#if |#\[cfg\(test\)\]|Assert\.|format!|x){0,6}"#,
    ) {
        let samples = samples();
        let sample = sample.get(&samples);
        let start = start.index(sample.text.len());
        let mut damaged = sample.text.clone();
        damaged.replace_range(start..(start + length).min(damaged.len()), &inserted);
        for path in [sample.path.clone(), sample.path.replace("test", "src")] {
            let whole = [(path.as_str(), sample.text.as_str())];
            let broken = [(path.as_str(), damaged.as_str())];
            kinds("true", &whole, &broken);
            with_review("true", &broken, &whole, &[], |review| {
                (review.flags(), Overlay::of(review), Overlay::old_tests(review), written_tests(review))
            });
        }
        let with_a_mark = format!("\u{feff}{damaged}");
        prop_assert_eq!(kinds("true", &[(&sample.path, &damaged)], &[(&sample.path, &with_a_mark)]), "");
    }
}
