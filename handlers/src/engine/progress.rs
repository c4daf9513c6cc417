//! The callback context: the stage reached, and the budgets that keep an operation finite.
//!
//! Budgets count the delays that were asked for, not the clock, since each invocation may run on another machine.

use std::collections::BTreeMap;
use std::time::Duration;

use protocol::{ErrorCode, Request};
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::plan::Stage;

/// 500 documents at one write every two seconds need a good part of this. CloudFormation gives up after two hours.
const THROTTLING_BUDGET_SECONDS: u32 = 60 * 60;
const FAULT_BUDGET_SECONDS: u32 = 5 * 60;
const LONGEST_BACK_OFF_SECONDS: u32 = 120;

#[derive(Default, Deserialize, Serialize)]
pub struct Progress {
    pub stage: Stage,
    pub stall: Stall,
    /// How often each step, by fingerprint, was answered without the plan moving on.
    pub tries: BTreeMap<String, u32>,
}

/// Time spent since the operation last moved forward.
#[derive(Default, Deserialize, Serialize)]
pub struct Stall {
    waited_ms: u64,
    pub back_offs: u32,
    throttled_seconds: u32,
    faulted_seconds: u32,
}

impl Progress {
    pub fn of(request: &Request) -> Result<Self, Failure> {
        request.callback_context().map_or(Ok(Self::default()), Self::deserialize).map_err(|_| {
            Failure::new(
                ErrorCode::InternalFailure,
                "the callbackContext is not one that this release wrote. Try again.",
            )
        })
    }
}

impl Stall {
    /// Seconds to stay away, or nothing once the budget is spent. Full jitter spreads a stack's documents out.
    pub fn back_off(&mut self, is_throttling: bool) -> Option<u32> {
        let (spent, budget) = match is_throttling {
            true => (&mut self.throttled_seconds, THROTTLING_BUDGET_SECONDS),
            false => (&mut self.faulted_seconds, FAULT_BUDGET_SECONDS),
        };
        let delay = fastrand::u32(1..=LONGEST_BACK_OFF_SECONDS.min(4 << self.back_offs.min(8)));
        self.back_offs = self.back_offs.saturating_add(1);
        *spent = spent.saturating_add(delay);
        (*spent <= budget).then_some(delay)
    }

    pub fn waited(&self) -> Duration {
        Duration::from_millis(self.waited_ms)
    }

    /// Every read on the way to a wait was answered, so the back-off starts afresh.
    pub fn wait(&mut self, delay: Duration) {
        *self = Self { waited_ms: self.waited_ms.saturating_add(delay.as_millis() as u64), ..Self::default() };
    }
}
