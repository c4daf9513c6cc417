//! Answering a planner's query. Nothing here writes.

use std::fmt;

use crate::address::Address;
use crate::plan::{Observation, Query};
use crate::ssm::{Error, PUBLIC, Page, Selector, Shares, Ssm, Which};

pub async fn observe(ssm: &impl Ssm, address: &Address, query: &Query) -> Result<Observation, Error> {
    let name = &address.name;
    Ok(match query {
        Query::Describe(which) => {
            let described = match (ssm.describe(name, which).await, which) {
                (Ok(described), _) => Some(Box::new(described)),
                (Err(error), Which::Default | Which::Name(_)) if error.code() == "InvalidDocument" => None,
                (Err(error), Which::Number(_) | Which::Name(_)) if error.code() == "InvalidDocumentVersion" => None,
                (Err(error), _) => return Err(error),
            };
            Observation::Described(which.clone(), described)
        }
        Query::Content { number, format } => Observation::Content(*number, ssm.content(name, *number, *format).await?),
        Query::Shares => Observation::Shares(shares(ssm, address).await?),
        Query::Associations => Observation::Associations(all_pages(|token| ssm.associations(name, token)).await?),
        Query::ResourcePolicies => Observation::ResourcePolicies(resource_policies(ssm, address).await?),
        Query::Documents { token, limit } => Observation::Documents(ssm.documents(token.clone(), *limit).await?),
    })
}

async fn shares(ssm: &impl Ssm, address: &Address) -> Result<Shares, Error> {
    let listed = match all_pages(|token| ssm.shares(&address.name, token)).await {
        // A document that is shared through RAM may refuse the question.
        Err(error)
            if error.code() == "InvalidDocumentOperation" && !resource_policies(ssm, address).await?.is_empty() =>
        {
            vec![]
        }
        listed => listed?,
    };
    // Sources disagree on the selector of a public share, and it cannot be declared.
    let share = |(account, selector): (String, Selector)| {
        if account.eq_ignore_ascii_case(PUBLIC) { (PUBLIC.into(), Selector::Default) } else { (account, selector) }
    };
    Ok(listed.into_iter().map(share).collect())
}

async fn resource_policies(ssm: &impl Ssm, address: &Address) -> Result<Vec<String>, Error> {
    let arn = address.arn();
    all_pages(|token| ssm.resource_policies(&arn, token)).await
}

async fn all_pages<T, F>(fetch: impl Fn(Option<String>) -> F) -> Result<Vec<T>, Error>
where
    F: Future<Output = Result<Page<T>, Error>>,
{
    let Page { mut items, mut next } = fetch(None).await?;
    while next.is_some() {
        let page = fetch(next).await?;
        items.extend(page.items);
        next = page.next;
    }
    Ok(items)
}

/// The step as logs and messages name it.
impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Describe(Which::Default) => write!(f, "describe the document"),
            Self::Describe(Which::Number(number)) => write!(f, "describe version {number}"),
            Self::Describe(Which::Name(name)) => write!(f, "describe version {name:?}"),
            Self::Content { number, .. } => write!(f, "read the content of version {number}"),
            Self::Shares => write!(f, "read the shares"),
            Self::Associations => write!(f, "list the associations"),
            Self::ResourcePolicies => write!(f, "read the resource policies"),
            Self::Documents { .. } => write!(f, "list documents"),
        }
    }
}
