//! JSON Schema from draft 4 on, which is what an `ApplicationConfigurationSchema` holds.

use crate::Shape::{self, *};
use crate::Table;

pub static SCHEMA: Shape = BooleanOr(&Members(
    &[
        ("additionalProperties additionalItems unevaluatedProperties unevaluatedItems propertyNames", &SCHEMA),
        ("items prefixItems contains allOf anyOf oneOf not if then else", &SCHEMA),
        ("properties patternProperties definitions $defs dependentSchemas", &Map(&SCHEMA)),
        ("enum const default examples", &ChosenBy("type", TYPES, &Unknown)),
        ("minimum maximum multipleOf minLength maxLength minItems maxItems", &Number),
        ("minProperties maxProperties minContains maxContains", &Number),
        ("exclusiveMinimum exclusiveMaximum", &BooleanOr(&Number)),
        ("uniqueItems readOnly writeOnly deprecated", &Boolean),
        ("$schema $id id $ref $comment title description type format pattern required", &Text),
        // Lists of names. A schema in the first of these is rare, and is left unknown.
        ("dependencies dependentRequired", &Map(&Text)),
    ],
    &Unknown,
));

static TYPES: Table = &[("string", &Text), ("boolean", &Boolean), ("integer number", &Number)];
