//! The observe-plan-act loop. It makes no choice about the document: only about time, retries and giving up.

mod errors;
mod observe;
mod progress;

use std::fmt::Display;
use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use protocol::{ErrorCode, ProgressEvent};
use serde::Serialize;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{info, warn};

pub use progress::Progress;

use crate::digest::fingerprint;
use crate::failure::Failure;
use crate::input::Job;
use crate::plan::{Observed, Query, Refusal, Stage, Step, Wait, may_own_document, plan};
use crate::ssm::{Error, Ssm, Write};
use errors::{Reaction, interpret, is_throttle};
use progress::Stall;

/// A plain document turns Active in well under a second. Beyond this, a callback is cheaper than waiting.
const INLINE_WAIT: Duration = Duration::from_secs(4);
/// An invocation that has got something done hands back after this long.
const HAND_BACK: Duration = Duration::from_secs(10);
/// No call runs past this. With log delivery it stays clear of 30 s, where READ times out and users are billed.
const DEADLINE: Duration = Duration::from_secs(20);
const TRIES: u32 = 3;

pub enum Ending {
    Done(ProgressEvent),
    Paused { progress: Progress, delay_seconds: u32, reason: String },
    Failed { failure: Failure, may_own_document: bool },
}

enum Halt {
    Pause { delay_seconds: u32, reason: String },
    Fail(Failure),
}

type Flow = ControlFlow<Halt>;

struct Run<'a, S> {
    job: &'a Job,
    ssm: &'a S,
    may_pause: bool,
    progress: Progress,
    observed: Observed,
    started: Instant,
    has_moved: bool,
    inline_retries: u32,
}

/// `may_pause` is false for READ and LIST, which must answer in one invocation.
pub async fn run(job: &Job, progress: Progress, ssm: &impl Ssm, may_pause: bool) -> Ending {
    let (observed, started) = (Observed::default(), Instant::now());
    let mut run = Run { job, ssm, may_pause, progress, observed, started, has_moved: false, inline_retries: 0 };
    loop {
        let flow = match plan(job, &run.progress.stage, &run.observed) {
            Ok(event) => return Ending::Done(event),
            Err(step) => run.take(step).await,
        };
        match flow {
            Continue(()) => {}
            Break(Halt::Pause { delay_seconds, reason }) => {
                return Ending::Paused { progress: run.progress, delay_seconds, reason };
            }
            Break(Halt::Fail(failure)) => {
                let may_own_document = may_own_document(job, &run.progress.stage, &run.observed);
                match mem::take(&mut run.progress.stage).failed(failure) {
                    Ok(stage) => (run.progress, run.observed) = (Progress::at(stage), Observed::default()),
                    Err(failure) => return Ending::Failed { failure, may_own_document },
                }
            }
        }
    }
}

impl<S: Ssm> Run<'_, S> {
    async fn take(&mut self, step: Step) -> Flow {
        match step {
            Step::Fail(failure) => Break(Halt::Fail(failure)),
            Step::Advance(stage) => {
                self.progress.stage = stage;
                self.moved();
                Continue(())
            }
            _ if self.should_hand_back() => Break(Halt::Pause { delay_seconds: 1, reason: "continuing.".into() }),
            Step::Observe(query) => self.observe(&query).await,
            Step::Wait(wait) => self.wait(wait).await,
            Step::Write(writes) => self.write_each(&writes).await,
        }
    }

    fn should_hand_back(&self) -> bool {
        self.has_moved && self.started.elapsed() >= HAND_BACK
    }

    fn moved(&mut self) {
        self.progress.stall = Stall::default();
        self.has_moved = true;
    }

    async fn call<T>(&self, call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let answer = timeout_at(self.started + DEADLINE, call).await;
        answer.unwrap_or_else(|_| Err(Error::Unanswered("the invocation ran out of time".into())))
    }

    async fn observe(&mut self, query: &Query) -> Flow {
        match self.call(observe::observe(self.ssm, &self.job.address, query)).await {
            Ok(observation) => {
                self.observed.record(observation);
                Continue(())
            }
            Err(error) => self.react(&error, query, None).await,
        }
    }

    async fn wait(&mut self, wait: Wait) -> Flow {
        let waited = self.progress.stall.waited();
        if waited >= wait.patience {
            return Break(Halt::Fail(wait.timeout));
        }
        if waited >= INLINE_WAIT || self.started.elapsed() >= HAND_BACK {
            let delay_seconds = (waited.as_secs() / 4).clamp(1, 15) as u32;
            self.progress.stall.wait(Duration::from_secs(delay_seconds.into()));
            return Break(Halt::Pause { delay_seconds, reason: format!("waiting for {}.", wait.what) });
        }
        let delay = (waited / 2).clamp(Duration::from_millis(100), Duration::from_secs(1));
        self.progress.stall.wait(delay);
        sleep(delay).await;
        self.observe(&wait.recheck).await
    }

    async fn write_each(&mut self, writes: &[Write]) -> Flow {
        for write in writes {
            if !self.write(write).await? || self.should_hand_back() {
                break;
            }
        }
        Continue(())
    }

    /// Continues with whether SSM accepted it.
    async fn write(&mut self, write: &Write) -> ControlFlow<Halt, bool> {
        // Narrowing gets the last word, so that a tug of war never ends with access too wide.
        let allowed = TRIES + u32::from(matches!(write, Write::Narrow { .. } | Write::Revoke(_)));
        let step = fingerprint(write);
        if self.progress.tries.get(&step).is_some_and(|tries| *tries >= allowed) {
            let message = format!(
                "SSM accepted {allowed} calls to {write}, but the change does not hold. Check whether something else is \
                undoing it, or whether the account blocks public sharing."
            );
            return Break(Halt::Fail(Failure::new(ErrorCode::NotStabilized, message)));
        }
        let answer = self.call(self.ssm.write(&self.job.address.name, write)).await;
        // A throttled call did nothing, so there is no more to be cautious about than before it.
        if !answer.as_ref().is_err_and(is_throttle) {
            self.progress.stage = mem::take(&mut self.progress.stage).sent(write);
        }
        match answer {
            Ok(made) => {
                info!(made, "done: {write}");
                self.progress.stage = mem::take(&mut self.progress.stage).accepted(write, made);
                self.progress.note_write();
                self.observed.assume(write, made);
                self.moved();
                self.count_try(step).await;
                Continue(true)
            }
            Err(error) => self.react(&error, write, Some(write)).await.map_continue(|()| false),
        }
    }

    /// A step that comes round again may be answering a stale read, so the next look is put off a little.
    async fn count_try(&mut self, fingerprint: String) -> u32 {
        let tries = self.progress.tries.entry(fingerprint).or_default();
        *tries = tries.saturating_add(1);
        let tries = *tries;
        if tries > 1 {
            sleep(Duration::from_secs(1)).await;
        }
        tries
    }

    /// `write` is the step, if it was one.
    async fn react(&mut self, error: &Error, step: &(impl Display + Serialize), write: Option<&Write>) -> Flow {
        warn!(error = error.code(), "could not {step}");
        let (reaction, failure) = interpret(error, step, write.and_then(Write::version));
        let named =
            if let Some(Write::AddVersion { version, .. }) = write { Some(version.name.is_some()) } else { None };
        match (reaction, named) {
            (Reaction::Queue | Reaction::Retry, _) => return self.back_off(reaction == Reaction::Queue, failure).await,
            (Reaction::LookAgain, _) if self.count_try(fingerprint(step)).await < TRIES => {}
            (Reaction::UseExistingVersion { as_duplicate }, Some(named))
                if self.count_try(fingerprint(step)).await < TRIES =>
            {
                self.progress.stage =
                    Stage::Refused { refusal: Refusal { named, as_duplicate, failure }, candidate: None };
            }
            _ => return Break(Halt::Fail(failure)),
        }
        self.observed = Observed::default();
        Continue(())
    }

    async fn back_off(&mut self, is_throttling: bool, failure: Failure) -> Flow {
        if self.may_pause {
            return Break(match if is_throttling { self.progress.queue() } else { self.progress.retry() } {
                Some(delay_seconds) => {
                    Halt::Pause { delay_seconds, reason: format!("backing off after {:?}.", failure.code) }
                }
                None => Halt::Fail(failure),
            });
        }
        let delay = Duration::from_millis(fastrand::u64(50..=200 << self.inline_retries.min(4)));
        self.inline_retries += 1;
        if self.started.elapsed() + delay >= DEADLINE {
            return Break(Halt::Fail(failure));
        }
        sleep(delay).await;
        Continue(())
    }
}
