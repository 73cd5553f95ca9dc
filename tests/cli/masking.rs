//! No secret and no terminal escape reaches any output.
