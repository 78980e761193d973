//! Recognises text that was ruined before it was tokenized.

mod mojibake;

use memchr::memmem;

/// What pandas, Python, SQL and JavaScript write for a missing value.
const PLACEHOLDERS: [&str; 10] =
    ["nan", "none", "null", "n/a", "na", "<na>", "nat", "\\n", "undefined", "[object object]"];
const HTML_ENTITIES: [&str; 6] = ["&amp;", "&quot;", "&#", "&lt;", "&gt;", "&nbsp;"];
/// Fewer signs than this can be a mention or an accident.
const MIN_SIGNS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Garbling {
    Mojibake {
        code_page: &'static str,
    },
    /// Text in a legacy code page, decoded as Latin-1.
    WrongCodePage,
    QuestionMarks,
    BytesLiteral,
    PythonObject,
    Replaced,
    Utf16,
    Escaped,
    HtmlEntities,
    Placeholder,
}

impl Garbling {
    /// Also gives the byte offset of an example. `text` may be only the start of a document.
    pub fn of(text: &str) -> Option<(Self, usize)> {
        let trimmed = text.trim();
        let starts = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| trimmed.starts_with(prefix));
        if PLACEHOLDERS.iter().any(|word| trimmed.eq_ignore_ascii_case(word)) {
            return Some((Self::Placeholder, 0));
        }
        // Python writes a value on one line.
        let is_one_line = !trimmed.contains('\n');
        if is_one_line && starts(["b'", "b\""]) {
            return Some((Self::BytesLiteral, 0));
        }
        if is_one_line && starts(["['", "{'"]) {
            return Some((Self::PythonObject, 0));
        }
        let dense = |signs: &mut dyn Iterator<Item = usize>, bytes_per_sign: usize| {
            let first = signs.next()?;
            Some(first).filter(|_| 1 + signs.count() >= MIN_SIGNS.max(text.len() / bytes_per_sign))
        };
        let places = |sign: &'static str| memmem::find_iter(text.as_bytes(), sign);
        let mojibake = || {
            let first = text.bytes().position(|byte| !byte.is_ascii())?;
            Some((Self::Mojibake { code_page: mojibake::code_page_of(&text[first..])? }, first))
        };
        let is_entity = |&at: &usize| HTML_ENTITIES.iter().any(|entity| text[at..].starts_with(entity));
        (dense(&mut places("\0"), 4).map(|at| (Self::Utf16, at)))
            .or_else(mojibake)
            .or_else(|| Some((Self::WrongCodePage, dense(&mut mojibake::misread_as_latin1(text), 500)?)))
            .or_else(|| Some((Self::QuestionMarks, dense(&mut places("???"), 20)?)))
            .or_else(|| Some((Self::Replaced, dense(&mut places("\u{FFFD}"), 500)?)))
            .or_else(|| {
                // Source code has escapes too, but it also has line breaks.
                let mut escapes = places("\\").filter(|&at| is_escape(&text.as_bytes()[at + 1..], is_one_line));
                Some((Self::Escaped, dense(&mut escapes, if is_one_line { 1000 } else { 20 })?))
            })
            .or_else(|| {
                Some((
                    Self::HtmlEntities,
                    dense(&mut places("&").filter(is_entity), 200).filter(|_| !text.contains('<'))?,
                ))
            })
    }

    /// Bytes that are no character are dropped, so that each U+FFFD was in the text.
    pub fn of_bytes(bytes: &[u8]) -> Option<Self> {
        let found = match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => Self::of(text),
            Err(_) => Self::of(&String::from_iter(bytes.utf8_chunks().map(|chunk| chunk.valid()))),
        };
        found.map(|(garbling, _)| garbling)
    }

    /// Completes "Most are ...".
    pub fn describe(self) -> String {
        match self {
            Self::Mojibake { code_page } => format!("mojibake, UTF-8 that was read as {code_page}"),
            Self::WrongCodePage => "mojibake, another code page that was read as Latin-1".into(),
            Self::QuestionMarks => "full of question marks in place of characters".into(),
            Self::BytesLiteral => "Python bytes literals".into(),
            Self::PythonObject => "Python lists or dicts, written as text".into(),
            Self::Replaced => "full of the replacement character U+FFFD".into(),
            Self::Utf16 => "full of NULs, like UTF-16 that was read as UTF-8".into(),
            Self::Escaped => "full of backslash escapes".into(),
            Self::HtmlEntities => "full of HTML entities".into(),
            Self::Placeholder => "placeholders for missing values".into(),
        }
    }

    pub fn hint(self) -> &'static str {
        match self {
            Self::Mojibake { .. } => "Read the corpus as UTF-8, and tokenize again.",
            Self::BytesLiteral => "The writer called str() on bytes. Call .decode() instead, and tokenize again.",
            Self::PythonObject => {
                "The writer called str() on a whole record. Take the text from it, and tokenize again."
            }
            Self::QuestionMarks => {
                "A step saved the text in an encoding that lacks them. Keep it in UTF-8, and tokenize again."
            }
            Self::WrongCodePage | Self::Replaced | Self::Utf16 => {
                "Read the corpus in the encoding that it was saved in, and tokenize again."
            }
            Self::Escaped => {
                "The text was escaped twice, or its JSON was never parsed. Unescape it, and tokenize again."
            }
            Self::HtmlEntities => "Unescape the HTML, and tokenize again.",
            Self::Placeholder => "The writer turned missing values into text. Drop those records, and tokenize again.",
        }
    }
}

/// `rest` follows a backslash.
fn is_escape(rest: &[u8], is_one_line: bool) -> bool {
    let has_hex = |digits: usize| rest.get(1..=digits).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    match rest {
        [b'u', ..] => has_hex(4),
        [b'x', ..] => has_hex(2),
        // Not LaTeX's \nu or \neq.
        [b'n', next, ..] => is_one_line && !next.is_ascii_lowercase(),
        _ => false,
    }
}
