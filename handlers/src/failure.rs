//! Why an operation cannot succeed, in words for the user.

use protocol::ErrorCode;
use serde::{Deserialize, Serialize};

/// The message continues "Document NAME: ". It may quote SSM, which may quote content, so it is never logged.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    pub fn not_found(why: &str) -> Self {
        Self::new(ErrorCode::NotFound, format!("not found: {why}."))
    }

    pub fn absent() -> Self {
        Self::not_found("this account has no such document in this region")
    }

    pub fn released() -> Self {
        Self::not_found("it was kept when its resource was deleted, and is released until a create takes it over")
    }

    pub fn and(self, more: &str) -> Self {
        Self { message: format!("{} {more}", self.message), ..self }
    }
}

/// "a, b, c and 7 more": short enough to leave room for the remedy.
pub fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 10;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
