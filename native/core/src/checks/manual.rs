//! The tables of `docs/checks.md`, from the tables that the checks run on.

use super::{Code, thresholds::Thresholds};

const TEMPLATE: &str = include_str!("manual.md");

fn name(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}

pub fn manual() -> String {
    let checks = Code::ALL.iter().map(|&code| {
        let check = code.check();
        let hint = check.hint.split(' ').map(|word| match word.trim_end_matches(['.', ',']) {
            flag if flag.starts_with("--") => word.replace(flag, &format!("`{flag}`")),
            _ => word.into(),
        });
        format!(
            "| `{}` | {} | {} | {} |",
            name(code),
            name(check.severity),
            check.when,
            hint.collect::<Vec<_>>().join(" ")
        )
    });
    let thresholds = Thresholds::default()
        .list()
        .into_iter()
        .map(|it| format!("| `{}` | {} | {} |", it.name, it.default, it.meaning));
    let page = TEMPLATE.replace("{checks}", &checks.collect::<Vec<_>>().join("\n"));
    let page = page.replace("{thresholds}", &thresholds.collect::<Vec<_>>().join("\n"));
    format!("<!-- Generated from native/core/src/checks by `npm run generate`. Do not edit. -->\n\n{page}")
}
