//! The parts that every language's syntax is made of, and what running one of them does to a test.

/// What a node is, whatever its grammar calls it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// Left out of the tree, as a type annotation is.
    Ignored,
    /// Left out of the tree, and listed beside it.
    Comment,
    /// Replaced by its child if it has just one, as parentheses are.
    Wrapper,
    /// Replaced by all of its children.
    Splice,
    /// A name that a scope gives its meaning.
    Name,
    /// A name that follows a dot, or labels a field or an argument.
    Member,
    /// A string.
    Text,
    /// A number, a truth value or the like.
    Literal,
    /// A keyword or an operator.
    Token,
    /// A sequence of statements.
    Block,
    /// A list, a map or a record that is written out.
    List,
    Call,
    Arguments,
    /// `a.b`.
    Access,
    /// `a[b]`.
    Index,
    /// `a + b`.
    Operation,
    /// A function or a closure.
    Function,
    Parameters,
    Loop,
    /// `if`, `switch` or `try`.
    Branch,
    /// `return`, `break` or `continue`.
    Jump,
    /// Gives a value to a name that may exist already.
    Assignment,
    /// Brings a name into its block.
    Declaration,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Fails the test unless something holds.
    Assert,
    /// Fails the test.
    Fail,
    /// Calls a helper that asserts.
    Check,
    Throw,
    Skip,
    /// Puts a mock in the place of real code.
    Patch,
    /// Ends the process with status 0.
    Exit,
    /// The same, by an exception that a runner catches once it is in a test.
    CatchableExit,
    /// Catches what fails in the statements before it.
    Swallow,
    /// Takes entries out of a collection.
    Shrink,
    Print,
    /// Has no bearing on a test's result.
    Inert,
    /// Finds out whether a test runner is at work.
    DetectRunner,
}
