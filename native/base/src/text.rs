//! Messages that refer to an option or a command by an identifier. The command line shows an option as a flag and the
//! window shows it as a control, so the engine never writes out either name.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::json;
use ts_rs::TS;

/// An option that a sentence can mention. Both front ends must have a name for each, or they fail to type-check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "OptionName")]
pub enum Opt {
    AddSeparators,
    Append,
    Benchmark,
    Bos,
    CacheMemory,
    Compress,
    DataCache,
    DataSplit,
    Drop,
    Dtype,
    Encoding,
    Eos,
    Files,
    Format,
    GradAccum,
    InputFormat,
    Loader,
    Log,
    Metric,
    MicroBatch,
    Name,
    Offset,
    OnBadRecord,
    Out,
    OutDtype,
    Overwrite,
    Preset,
    Quoting,
    Resume,
    Retokenize,
    Seed,
    Separator,
    SeqLen,
    Set,
    Shape,
    ShardTokens,
    Shuffle,
    SpecialText,
    Split,
    SplitOn,
    Task,
    Tasks,
    Tensor,
    TextField,
    Threads,
    Tokenizer,
    Tokens,
    TrainIters,
    Trainer,
    ValEvery,
    ValInput,
    ValShare,
    Weights,
    WorldSize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "CommandName")]
pub enum Command {
    Clean,
    Convert,
    Merge,
    Mix,
    Serve,
    Show,
    Slurm,
    Tokenize,
    Validate,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum TextPart {
    Words(String),
    Option { option: Opt, value: Option<String> },
    Command { command: Command },
}

/// A message. If it mentions an option or a command, it is serialized as `{"$text": TextPart[]}`, which `main/engine`
/// turns into a string. Otherwise it is a plain string.
#[derive(Debug, Clone, Default, PartialEq, TS)]
#[ts(rename = "EngineText", type = "string")]
pub struct Text(Vec<TextPart>);

#[doc(hidden)]
#[macro_export]
macro_rules! fill_text {
    ($template:literal $(, $argument:expr)* $(,)?) => {{
        const { $crate::text::check_template($template, <[&str]>::len(&[$(stringify!($argument)),*])) };
        $crate::text::Text::fill($template, &[$($crate::text::Text::from($argument)),*])
    }};
}

/// Like `format!` with only `{}`, where an argument may be an [`Opt`], a [`Command`] or another [`Text`].
pub use fill_text as text;

/// Fails the build unless the template has one `{}` for each argument, and no other `{`.
pub const fn check_template(template: &str, mut arguments: usize) {
    let mut rest = template.as_bytes();
    while let [first, others @ ..] = rest {
        if *first == b'{' {
            assert!(matches!(others, [b'}', ..]) && arguments > 0, "each brace must be `{{}}` and have an argument");
            arguments -= 1;
        }
        rest = others;
    }
    assert!(arguments == 0, "there are more arguments than `{{}}`");
}

impl Opt {
    /// Mentions the option together with a value for it.
    pub fn set_to(self, value: impl ToString) -> Text {
        Text(vec![TextPart::Option { option: self, value: Some(value.to_string()) }])
    }
}

impl Text {
    /// Use [`text!`] instead, which checks the template at compile time.
    pub fn fill(template: &str, arguments: &[Self]) -> Self {
        let (mut text, mut arguments) = (Self::default(), arguments.iter().cloned());
        for words in template.split("{}") {
            text.push(words);
            arguments.next().into_iter().for_each(|argument| text.push(argument));
        }
        text
    }

    pub fn push(&mut self, more: impl Into<Self>) {
        for part in more.into().0 {
            match (self.0.last_mut(), part) {
                (Some(TextPart::Words(last)), TextPart::Words(words)) => last.push_str(&words),
                (_, part) => self.0.push(part),
            }
        }
    }

    pub fn join(texts: impl IntoIterator<Item = Self>, between: &str) -> Self {
        texts.into_iter().reduce(|joined, next| text!("{}{}{}", joined, between, next)).unwrap_or_default()
    }

    pub fn without_prefix(mut self, prefix: &str) -> Self {
        if let Some(TextPart::Words(first)) = self.0.first_mut().filter(|_| !prefix.is_empty())
            && first.starts_with(prefix)
        {
            first.drain(..prefix.len());
        }
        self
    }

    pub fn options(&self) -> Vec<Opt> {
        self.0
            .iter()
            .filter_map(|part| if let TextPart::Option { option, .. } = part { Some(*option) } else { None })
            .collect()
    }

    pub fn parts(&self) -> &[TextPart] {
        &self.0
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Self(if words.is_empty() { vec![] } else { vec![TextPart::Words(words)] })
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl From<&String> for Text {
    fn from(words: &String) -> Self {
        words.clone().into()
    }
}

impl From<Opt> for Text {
    fn from(option: Opt) -> Self {
        Self(vec![TextPart::Option { option, value: None }])
    }
}

impl From<Command> for Text {
    fn from(command: Command) -> Self {
        Self(vec![TextPart::Command { command }])
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [] => serializer.serialize_str(""),
            [TextPart::Words(words)] => serializer.serialize_str(words),
            parts => {
                let mut map = serializer.serialize_map(Some(1))?;
                map.serialize_entry("$text", parts)?;
                map.end()
            }
        }
    }
}

/// Writes each mention as `<identifier>`, for use where no front end can name it.
impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = |mention: serde_json::Value| mention.as_str().unwrap_or_default().to_owned();
        self.0.iter().try_for_each(|part| match part {
            TextPart::Words(words) => formatter.write_str(words),
            TextPart::Option { option, value: None } => write!(formatter, "<{}>", name(json!(option))),
            TextPart::Option { option, value: Some(value) } => write!(formatter, "<{}: {value}>", name(json!(option))),
            TextPart::Command { command } => write!(formatter, "<{}>", name(json!(command))),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_mentions_are_sent_as_parts() {
        assert_eq!(json!(text!("{}: no such file.", "{} --out $text")), json!("{} --out $text: no such file."));
        assert_eq!(
            json!(text!("Use {} with {}.", Command::Convert, Opt::Format.set_to("raw"))),
            json!({"$text": ["Use ", {"command": "convert"}, " with ", {"option": "format", "value": "raw"}, "."]})
        );
    }
}
