//! Runs a tree-sitter parser that can be told to give up.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// `gives_up` is asked after each hundred steps. `None` if it said so.
pub fn parse(grammar: &Language, text: &[u8], mut gives_up: impl FnMut(&ParseState) -> bool) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the built-in grammars suit this tree-sitter");
    let mut on_progress =
        |state: &ParseState| if gives_up(state) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    parser.parse_with_options(&mut |offset, _| text.get(offset..).unwrap_or_default(), None, Some(options))
}
