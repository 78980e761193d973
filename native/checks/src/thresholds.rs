//! The thresholds that checks compare against.

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde::Serialize;
use ts_rs::TS;

use base::failure::{Failure, FailureCode, Result};

use crate::checks;

/// A threshold that the user can change.
pub struct ThresholdInfo {
    pub name: &'static str,
    pub default: f64,
    pub range: RangeInclusive<f64>,
    pub meaning: &'static str,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Threshold {
    pub name: String,
    pub value: f64,
    pub default: f64,
    pub least: f64,
    pub most: f64,
    pub meaning: String,
}

/// Every check's thresholds, with these values in place of the defaults.
pub fn thresholds(changes: &BTreeMap<String, f64>) -> Result<Vec<Threshold>> {
    let describe = |&ThresholdInfo { name, default, ref range, meaning }| Threshold {
        name: name.into(),
        value: default,
        default,
        least: *range.start(),
        most: *range.end(),
        meaning: meaning.into(),
    };
    let mut all: Vec<_> = checks::ALL.iter().flat_map(|check| check.thresholds).map(describe).collect();
    for (name, &value) in changes {
        let Some(threshold) = all.iter_mut().find(|threshold| threshold.name == *name) else {
            let names: Vec<_> = all.iter().map(|threshold| threshold.name.as_str()).collect();
            let hint = format!("The thresholds are {}.", names.join(", "));
            return Err(Failure::new(FailureCode::BadOption, format!("There is no threshold \"{name}\"."), hint));
        };
        if !(threshold.least..=threshold.most).contains(&value) {
            let hint = format!("Give a number from {} to {}.", threshold.least, threshold.most);
            return Err(Failure::new(FailureCode::BadOption, format!("The threshold {name} cannot be {value}."), hint));
        }
        threshold.value = value;
    }
    Ok(all)
}
