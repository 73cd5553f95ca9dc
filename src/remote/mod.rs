//! Services on other machines: forges and outside gates.

pub mod forge;
pub mod outside_gate;
