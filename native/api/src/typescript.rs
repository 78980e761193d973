//! The contract's types as TypeScript: `main/contract/generated.ts`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use ts_rs::{Config, TS, TypeVisitor};

use base::{failure::Failure, task::Progress, text::TextPart};
use formats::ShardFormat;
use write::OutputFormat;

pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    calls: String,
}

impl Declarations {
    pub(super) fn call<Params: TS + 'static, Result: TS + 'static, Partial: TS + 'static>(
        &mut self,
        method: &str,
        doc: &str,
    ) {
        self.visit::<Partial>();
        self.visit::<Params>();
        self.visit::<Result>();
        if !doc.is_empty() {
            self.calls += &format!("  /**{doc} */\n");
        }
        let (params, result) = (Params::name(&self.config), Result::name(&self.config));
        let partial = Partial::name(&self.config);
        self.calls += &format!("  {method}: {{ params: {params}; result: {result}; partial: {partial} }};\n");
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        // Only the types that we derive have a path; the others are TypeScript's own.
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            match self.types.insert(T::ident(&self.config), declaration.clone()) {
                None => T::visit_dependencies(self),
                Some(earlier) => assert_eq!(earlier, declaration, "two types share a name"),
            }
        }
    }
}

pub fn generate() -> String {
    // Counts stay far below 2^53, so a number holds them exactly.
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, types: BTreeMap::new(), calls: String::new() };
    declarations.visit::<Failure>();
    declarations.visit::<Progress>();
    declarations.visit::<TextPart>();
    super::calls::declare(&mut declarations);
    let types: Vec<_> = declarations.types.into_values().collect();
    let heading = "// Generated from the Rust types by `npm run generate`. Do not edit.";
    let (types, calls) = (types.join("\n"), declarations.calls);
    let text = format!("{heading}\n\n{types}\nexport type Calls = {{\n{calls}}};\n{}", format_tables());
    text.lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}

/// So that a new format needs no line of TypeScript.
fn format_tables() -> String {
    let table = |name: &str, key: &str, value: &str, rows: Vec<String>| {
        format!("\nexport const {name}: Record<{key}, {value}> = {{\n{}}};\n", rows.concat())
    };
    let row = |format: Value, facts: Value| format!("  {format}: {facts},\n");
    let read = ShardFormat::ALL.iter().map(|it| row(json!(it), json!({ "takesDtype": it.describe().takes_dtype })));
    let written = OutputFormat::ALL
        .iter()
        .map(|it| row(json!(it), json!({ "title": it.convention().label, "use": it.convention().purpose })));
    table("SHARD_FORMAT_FACTS", "ShardFormat", "{ takesDtype: boolean }", read.collect())
        + &table("OUTPUT_FORMAT_WORDING", "OutputFormat", "{ title: string; use: string }", written.collect())
}
