//! The lines that each trainer prints for a step, and where it prints its settings.

mod karpathy;
pub mod megatron;
mod modded_nanogpt;
mod nanotron;
pub mod olmo;

use loaders::Trainer;

use super::statements::Reader;

#[derive(Default)]
pub struct Line {
    /// As the console counts it. `None` for a loss that belongs to the step of an earlier line.
    pub step: Option<u64>,
    /// How many steps the run is set to.
    pub total: Option<u64>,
    pub loss: Option<f32>,
    /// Megatron's consumed samples and batch size.
    pub consumed: Option<(u64, u64)>,
}

pub struct Dialect {
    /// Completes "llm.c's ...".
    pub name: &'static str,
    /// No two dialects take the same line.
    pub parse: fn(&str) -> Option<Line>,
    /// Reads the settings, and tells whose log it is.
    pub settings: fn(&mut Reader) -> Trainer,
    /// The version of the loader that prints these lines.
    pub version: Option<&'static str>,
    /// Whether a loss stands for all steps since the line before.
    pub spans_steps: bool,
    pub note: Option<&'static str>,
}

impl Dialect {
    const fn console(parse: fn(&str) -> Option<Line>, settings: fn(&mut Reader) -> Trainer) -> Self {
        Self { name: "console", parse, settings, version: None, spans_steps: false, note: None }
    }
}

pub const DIALECTS: &[Dialect] = &[
    megatron::MEGATRON,
    megatron::NEOX,
    karpathy::LLMC,
    karpathy::LLMC_PYTHON,
    karpathy::LLMC_CPU,
    karpathy::LLMC_FILE,
    karpathy::BUILD_NANOGPT,
    karpathy::BUILD_NANOGPT_FILE,
    karpathy::NANOGPT,
    modded_nanogpt::TRAIN,
    modded_nanogpt::VALIDATION,
    nanotron::NANOTRON,
    olmo::OLMO,
];

/// The rest of a line, from which its fields are taken in turn. Spaces between them do not count.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    /// Whatever a launcher has put before the marker is passed over.
    fn after(line: &'a str, marker: &str) -> Option<Self> {
        memchr::memmem::find(line.as_bytes(), marker.as_bytes()).map(|at| Self(&line[at + marker.len()..]))
    }

    fn expect(&mut self, word: &str) -> Option<&mut Self> {
        self.0 = self.0.trim_start().strip_prefix(word)?;
        Some(self)
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let text = self.0.trim_start();
        let (taken, rest) = text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()));
        self.0 = rest;
        taken
    }

    fn count(&mut self) -> Option<u64> {
        self.take(|character| character.is_ascii_digit()).parse().ok().filter(|&count| count < 1 << 53)
    }

    /// It may be NaN or infinite.
    fn loss(&mut self) -> Option<f32> {
        self.take(|character| character.is_ascii_alphanumeric() || "+-.".contains(character)).parse().ok()
    }

    /// Reads "K/TOTAL".
    fn step_of_total(&mut self) -> Option<Line> {
        Some(Line { step: Some(self.count()?), total: Some(self.expect("/")?.count()?), ..Line::default() })
    }
}

/// Reads Python such as `8 * 64*1024`.
fn product(expression: &str) -> Option<u64> {
    expression
        .split('*')
        .try_fold(1_u64, |product, factor| product.checked_mul(factor.trim().replace('_', "").parse().ok()?))
}
