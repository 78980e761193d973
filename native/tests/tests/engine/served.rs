//! The rule that confines a server's engine, against the system's own way of following paths.

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use proptest::prelude::*;

use storage::access::served::{Last, Served};

const FOLDERS: [&str; 4] = ["in", "in/a", "in-too", "in-too/a"];

/// "in-too" starts with the served folder's name, and is outside it.
fn tree() -> (tempfile::TempDir, PathBuf, Served) {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path().canonicalize().unwrap();
    for folder in FOLDERS {
        fs::create_dir(top.join(folder)).unwrap();
        fs::write(top.join(folder).join("file"), folder).unwrap();
    }
    let served = Served::new(&[top.join("in")]).unwrap();
    (scratch, top, served)
}

fn way() -> impl Strategy<Value = PathBuf> {
    let parts = vec!["..", "..", ".", "in", "in-too", "a", "file", "x", "y"];
    prop::collection::vec(prop::sample::select(parts), 1..4).prop_map(|parts| parts.iter().collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn a_path_is_admitted_exactly_when_it_leads_inside(
        links in prop::collection::vec((way(), any::<bool>()), 8),
        ways in prop::collection::vec(way(), 60),
    ) {
        let (_scratch, top, served) = tree();
        let places = FOLDERS.iter().flat_map(|folder| ["x", "y"].map(|name| top.join(folder).join(name)));
        for (place, (target, is_absolute)) in places.zip(links) {
            symlink(if is_absolute { top.join(target) } else { target }, place).unwrap();
        }
        for path in ways.iter().map(|way| top.join("in").join(way)) {
            let located = served.locate(&path, Last::Target).ok();
            match path.canonicalize() {
                Ok(real) => prop_assert_eq!(located, Some(real).filter(|real| real.starts_with(top.join("in")))),
                Err(_) => for place in located.iter().flat_map(|real| real.ancestors()) {
                    prop_assert!(!place.is_symlink());
                    prop_assert!(place.starts_with(top.join("in")) || top.starts_with(place));
                },
            }
        }
    }
}

#[test]
fn a_dangling_link_is_judged_by_where_it_points() {
    let (_scratch, top, served) = tree();
    symlink("../in-too/new", top.join("in/out")).unwrap();
    assert!(served.admit(&top.join("in/out"), Last::Target).is_err());
    assert!(served.admit(&top.join("in/out/deeper"), Last::Link).is_err());
    assert!(served.admit(&top.join("in/out"), Last::Link).is_ok());
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_swapped_for_a_link_after_the_check_is_not_followed() {
    let (_scratch, top, served) = tree();
    let admitted = served.admit(&top.join("in/a/file"), Last::Target).unwrap();
    fs::rename(top.join("in/a"), top.join("in/b")).unwrap();
    symlink("../in-too/a", top.join("in/a")).unwrap();
    assert_eq!(fs::read_to_string(&admitted.path).unwrap(), "in/a");
}
