//! The limits that checks judge by.

use std::ops::RangeInclusive;

use serde::Serialize;
use ts_rs::TS;

use crate::failure::{Failure, FailureCode, Result};

#[derive(Debug, Clone, Serialize, TS)]
pub struct Threshold {
    pub name: String,
    pub value: f64,
    pub default: f64,
    pub least: f64,
    pub most: f64,
    pub meaning: String,
}

macro_rules! thresholds {
    ($($field:ident = $default:literal in $range:expr, $meaning:literal;)+) => {
        pub struct Thresholds {
            $(pub $field: f64),+
        }

        impl Default for Thresholds {
            fn default() -> Self {
                Self { $($field: $default),+ }
            }
        }

        impl Thresholds {
            pub fn list(&self) -> Vec<Threshold> {
                vec![$(Threshold::new(stringify!($field), self.$field, $default, $range, $meaning)),+]
            }

            fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
                [$(&mut self.$field),+].into_iter()
            }
        }
    };
}

const SHARE: RangeInclusive<f64> = 0.0..=1.0;

thresholds! {
    low_entropy = 3.0 in 0.0..=32.0, "The least entropy of a shard, in bits a token";
    top_id_share = 0.5 in SHARE, "The greatest share of a shard that one id may be (`low-entropy`)";
    constant_run = 4096.0 in 32.0..=65536.0, "The shortest run of one id that is a fault, in tokens";
    repetition = 0.01 in SHARE, "The greatest share of tokens in loops";
    tokenizer_mismatch = 0.95 in SHARE, "The least share of sampled id pairs that must come back";
    spelled_out_separator = 0.01 in SHARE, "The greatest share of separators that may be spelled out";
    empty_documents = 0.01 in SHARE, "The greatest share of documents that may be empty";
    length_spike = 0.1 in SHARE, "The greatest share of documents that may have one length";
    duplicate_documents = 0.05 in SHARE, "The greatest share of documents that may be copies";
    val_leak = 0.01 in SHARE, "The greatest share of validation documents that may occur in train";
    outlier_shard = 0.2 in SHARE, "The greatest Jensen-Shannon distance of a shard from the rest";
    drift = 0.3 in SHARE, "The greatest Jensen-Shannon distance of a stretch from the whole";
}

impl Threshold {
    fn new(field: &str, value: f64, default: f64, range: RangeInclusive<f64>, meaning: &str) -> Self {
        let (least, most) = range.into_inner();
        Self { name: field.replace('_', "-"), value, default, least, most, meaning: meaning.into() }
    }
}

impl Thresholds {
    pub fn with<'a>(changes: impl Iterator<Item = (&'a String, &'a f64)>) -> Result<Self> {
        let mut thresholds = Self::default();
        let known = thresholds.list();
        for (name, &value) in changes {
            let Some((slot, Threshold { least, most, .. })) =
                thresholds.values_mut().zip(&known).find(|(_, it)| it.name == *name)
            else {
                let names: Vec<_> = known.iter().map(|threshold| threshold.name.as_str()).collect();
                let hint = format!("The thresholds are {}.", names.join(", "));
                return Err(Failure::new(FailureCode::BadOption, format!("There is no threshold \"{name}\"."), hint));
            };
            if !(*least..=*most).contains(&value) {
                let message = format!("The threshold {name} cannot be {value}.");
                return Err(Failure::new(
                    FailureCode::BadOption,
                    message,
                    format!("Give a number from {least} to {most}."),
                ));
            }
            *slot = value;
        }
        Ok(thresholds)
    }
}
