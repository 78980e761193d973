//! Formats numbers and lists for messages.

/// 1234567 as "1,234,567".
pub fn exact(count: u64) -> String {
    let digits = count.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// "1 token", "2,048 tokens".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", exact(count), if count == 1 { "" } else { "s" })
}

/// Formats a fraction from 0 to 1. Only exactly 0 and 1 give "0%" and "100%".
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0%".into(),
        1.0 => "100%".into(),
        ..0.0001 => "under 0.01%".into(),
        ..0.1 => format!("{:.2}%", share * 100.0),
        0.9995..1.0 => "over 99.9%".into(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// `"id", "body"`, cut short when there are many.
pub fn quoted_list(names: &[String]) -> String {
    const MAX_NAMES: usize = 20;
    let mut list: Vec<_> = names.iter().take(MAX_NAMES).map(|name| format!("\"{name}\"")).collect();
    if names.len() > MAX_NAMES {
        list.push(format!("and {} more", names.len() - MAX_NAMES));
    }
    list.join(", ")
}
