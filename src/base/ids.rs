//! The ids of git's objects, branches and runs. Each is a type of its own, so that none is passed for another.

/// Declares a type that holds text, and is stored and printed as that text alone.
macro_rules! text_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline, description = "")]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}
pub(super) use text_type;

// Those that have a `Default` have it only so that a stored record which lacks the key still opens.

text_type! {
    /// The id of a commit.
    #[derive(Default)]
    CommitId
}

text_type! {
    /// The id of a tree.
    TreeId
}

text_type! {
    /// The id of a file's content.
    BlobId
}

text_type! {
    /// The id of a commit or of a tree: one side of a diff.
    Revision
}

text_type! {
    /// A branch's name, without `refs/heads/`.
    #[derive(Default)]
    BranchName
}

text_type! {
    /// The id of one run, or of one dispatch.
    #[derive(Default)]
    RunId
}

/// Whatever git can read a tree from.
pub trait TreeIsh {
    fn id(&self) -> &str;

    fn to_revision(&self) -> Revision {
        Revision::new(self.id())
    }
}

impl TreeIsh for CommitId {
    fn id(&self) -> &str {
        self.as_str()
    }
}

impl TreeIsh for TreeId {
    fn id(&self) -> &str {
        self.as_str()
    }
}

impl TreeIsh for Revision {
    fn id(&self) -> &str {
        self.as_str()
    }
}

impl BranchName {
    /// Its full name as a ref.
    pub fn reference(&self) -> String {
        format!("refs/heads/{self}")
    }
}
