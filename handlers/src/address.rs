//! Document names and ARNs.

use crate::digest::fingerprint;
use crate::stored::Owner;

const NAME_LIMIT: usize = 128;
/// SSM may reserve these only before a hyphen. A generated name avoids them altogether.
const RESERVED_PREFIXES: [&str; 3] = ["aws", "amazon", "amzn"];
const PARTITIONS: [(&str, &str); 7] = [
    ("cn-", "aws-cn"),
    ("us-gov-", "aws-us-gov"),
    ("us-iso-", "aws-iso"),
    ("us-isob-", "aws-iso-b"),
    ("eu-isoe-", "aws-iso-e"),
    ("us-isof-", "aws-iso-f"),
    ("eusc-", "aws-eusc"),
];

pub struct Address {
    pub name: String,
    pub account: String,
    pub region: String,
}

impl Address {
    pub fn arn(&self) -> String {
        format!("{}:document/{}", self.arn_prefix(), self.name)
    }

    pub fn automation_definition_arn(&self) -> String {
        format!("{}:automation-definition/{}:$DEFAULT", self.arn_prefix(), self.name)
    }

    fn arn_prefix(&self) -> String {
        let partition = PARTITIONS.iter().find(|(prefix, _)| self.region.starts_with(prefix));
        format!("arn:{}:ssm:{}:{}", partition.map_or("aws", |(_, partition)| partition), self.region, self.account)
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

pub fn is_valid_name(name: &str) -> bool {
    (3..=NAME_LIMIT).contains(&name.len()) && name.chars().all(is_name_character)
}

/// `stack-LogicalId-suffix`, the same for every retry of one request.
pub fn generate_name(owner: Option<&Owner>, token: &str) -> String {
    let suffix = fingerprint(&(owner.map(|owner| (&owner.stack_id, &owner.logical_id)), token));
    // Long stack names, as StackSets make them, must not crowd out the logical id.
    let part = |text: &str| text.chars().filter(|c| is_name_character(*c)).take(52).collect::<String>();
    let stem = owner.map_or("document".into(), |owner| part(owner.stack_name()) + "-" + &part(&owner.logical_id));
    let is_reserved = RESERVED_PREFIXES.iter().any(|prefix| stem.to_lowercase().starts_with(prefix));
    format!("{}{stem}-{suffix}", if is_reserved { "doc-" } else { "" })
}
