//! Cargo refuses a cycle of crates. This also refuses a dependency that points up the order of the layers.

use std::fs;

use crate::cases::project_file;

#[test]
fn a_layer_depends_only_on_those_before_it() {
    let read = |path: &str| fs::read_to_string(project_file(&format!("native/{path}Cargo.toml"))).unwrap();
    let workspace = read("");
    let members = workspace.split_once("members = [").unwrap().1.split_once(']').unwrap().0;
    let layers: Vec<_> = members.split('"').skip(1).step_by(2).collect();
    assert_eq!(layers[0], "base");
    for (index, layer) in layers.iter().enumerate() {
        let manifest = read(&format!("{layer}/"));
        let used: Vec<_> =
            manifest.lines().filter_map(|line| line.strip_prefix("shardscope-")?.split(['.', ' ']).next()).collect();
        assert_eq!(used.is_empty(), index == 0, "{layer}");
        assert!(used.iter().all(|other| layers[..index].contains(other)), "{layer} uses {used:?}");
    }
}
