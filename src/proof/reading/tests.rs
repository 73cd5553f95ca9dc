use super::read_output;
use crate::proof::results::{Red, Witness};

#[test]
fn a_test_whose_crate_did_not_build_is_a_witness() {
    let with = read_output(
        "     Running unittests src/lib.rs (target/debug/deps/calc-d297d743c1d6421f)\nrunning 1 test\ntest adds ... ok\n\
         test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out",
    );
    let without = read_output("error: could not compile `calc` (lib test) due to 1 previous error");
    assert_eq!(with.witnesses(&without), [Witness { test: "calc/lib::adds".into(), red: Red::Build }]);
}
