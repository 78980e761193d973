//! Files that are generated from the Rust source must be current. `npm run generate` writes them.

#![allow(clippy::disallowed_methods)]

mod checks_page;

use std::{env, fs, path::Path};

fn expect_current(file: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file);
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, generated).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == generated, "{file} is out of date: run `npm run generate`");
}

#[test]
fn the_typescript_contract_is_current() {
    expect_current("main/contract/generated.ts", &api::typescript::generate());
}

#[test]
fn the_manual_of_checks_is_current() {
    expect_current("docs/checks.md", &checks_page::page());
}
