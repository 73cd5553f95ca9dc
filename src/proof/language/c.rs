//! C and C++, whose compilers also build the native parts of other languages' packages.

use super::Language;
use super::facts::SandboxNeeds;

pub struct C;

impl Language for C {
    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds {
            variables: &[
                "CC",
                "CXX",
                "AR",
                "CFLAGS",
                "CXXFLAGS",
                "LDFLAGS",
                "CPATH",
                "LIBRARY_PATH",
                "PKG_CONFIG_PATH",
                "SDKROOT",
                "DEVELOPER_DIR",
            ],
            ..SandboxNeeds::default()
        }
    }
}
