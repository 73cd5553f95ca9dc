//! Every command, through the real binary, on real git repositories, with a cleared environment.
//!
//! Tests that need a program beyond Rust and git are ignored here, and run by `.ci/run`.

mod accept;
mod adapters;
mod arch;
mod branches;
mod breaker;
mod candidates;
mod catalog;
mod check;
mod claims;
mod contract;
mod days;
mod dishonest;
mod dispatch;
mod gates;
mod gitea;
mod grill;
mod honest;
mod hooks;
mod imperfect;
mod instances;
mod isolation;
mod lab;
mod loopback;
mod managed;
mod memory;
mod mock_github;
mod mock_model;
mod new;
mod outside_clients;
mod publish;
mod real_agents;
mod real_chats;
mod real_files;
mod real_projects;
mod review;
mod reviewer;
mod run;
mod run_control;
mod run_lab;
mod serve;
mod stacks;
mod taskpack;
mod verify;
mod webhook;
