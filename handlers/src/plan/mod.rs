//! Pure planning: from a job, the stage reached and what has been observed, to the one next step.
//!
//! A planner is written as the list of what must hold, in order. Each `?` leaves with the step that is still missing:
//! something to observe, to wait for or to write. It is run again after every step, and returns `Ok` once none is left.

mod apply;
mod delete;
mod list;
mod matching;
mod observed;
mod ownership;
mod read;
mod sharing;
mod stage;
mod tags;
mod versions;

use std::time::Duration;

use protocol::{ErrorCode, ProgressEvent};

pub use observed::{Observation, Observed, Query};
pub use stage::{Refusal, Stage};

use crate::failure::Failure;
use crate::input::{Job, Operation};
use crate::ssm::Write;
use crate::stored::Record;

pub type Planned<T> = Result<T, Step>;

pub enum Step {
    Observe(Query),
    Wait(Wait),
    /// In turn, with no planning between them while SSM accepts them. Never empty.
    Write(Vec<Write>),
    /// Remember something that live state will not show.
    Advance(Stage),
    Fail(Failure),
}

pub struct Wait {
    /// Continues "waiting for".
    pub what: String,
    pub recheck: Query,
    pub patience: Duration,
    pub timeout: Failure,
}

pub fn plan(job: &Job, stage: &Stage, observed: &Observed) -> Planned<ProgressEvent> {
    match &job.operation {
        Operation::Apply(apply) => apply::plan(&job.address, apply, stage, observed),
        Operation::Read => read::plan(&job.address, observed),
        Operation::Delete(delete) => delete::plan(delete, stage, observed),
        Operation::List { token, limit } => list::plan(token.as_deref(), *limit, observed),
    }
}

/// Whether a create has made or claimed the document, so that its rollback has something to clean up.
pub fn may_own_document(job: &Job, stage: &Stage, observed: &Observed) -> bool {
    let Operation::Apply(apply) = &job.operation else { return false };
    let record = observed.document().ok().flatten().and_then(|document| Record::read(&document.tags).ok()?);
    matches!(stage, Stage::Written { .. }) || record.is_some_and(|record| ownership::is_own_creation(apply, &record))
}

impl From<Failure> for Step {
    fn from(failure: Failure) -> Self {
        Self::Fail(failure)
    }
}

impl From<Write> for Step {
    fn from(write: Write) -> Self {
        Self::Write(vec![write])
    }
}

/// Leaves the planner with this step.
fn step<T>(step: impl Into<Step>) -> Planned<T> {
    Err(step.into())
}

/// Attachments of up to 1 GB each are fetched while a version is pending.
const PATIENCE_FOR_WORK: Duration = Duration::from_mins(30);
/// No stale read is on record, but none is ruled out either.
const PATIENCE_FOR_VISIBILITY: Duration = Duration::from_mins(2);

fn wait<T>(what: String, recheck: Query, patience: Duration) -> Planned<T> {
    let message =
        format!("waited {} minutes for {what}. Check the document in SSM, then try again.", patience.as_secs() / 60);
    Err(Step::Wait(Wait { timeout: Failure::new(ErrorCode::NotStabilized, message), what, recheck, patience }))
}

/// SSM needs Force to delete any version of this type. No other gets it, since IAM may deny the flag.
fn needs_force(document_type: &str) -> bool {
    document_type == "ApplicationConfigurationSchema"
}
