//! The contract's types as TypeScript: `main/contract/generated.ts`.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use crate::{failure::Failure, task::Progress};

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
    super::calls::declare(&mut declarations);
    let types: Vec<_> = declarations.types.into_values().collect();
    let heading = "// Generated from the Rust types by `npm run generate`. Do not edit.";
    let text = format!("{heading}\n\n{}\nexport type Calls = {{\n{}}};\n", types.join("\n"), declarations.calls);
    text.lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}
