"""The open questions about CloudFormation and Cloud Control. Each gives whether it is so."""

import json
from collections.abc import Callable

from verify.sandbox import Json, Sandbox, content
from verify.scenarios import deploy, resource, template, through_cloud_control


def with_payload(box: Sandbox) -> Json:
    """Properties that the type takes only if their number arrives as a number."""
    inputs = {"Runtime": "python3.11", "Handler": "main", "Script": "def main(a, b): pass", "InputPayload": {"n": 1}}
    runbook = {"schemaVersion": "0.3", "mainSteps": [{"name": "run", "action": "aws:executeScript", "inputs": inputs}]}
    return resource(box.name(), "", DocumentType="Automation", Content=runbook)


def our_tags(box: Sandbox, name: str) -> list[str]:
    return [tag["Key"] for tag in box.settled(name).get("Tags", []) if tag["Key"].startswith("versioned-ssm:")]


def a_stack_stringifies_scalars(box: Sandbox) -> bool:
    stack = box.stack()
    stack.deploy(template(Doc=with_payload(box)))
    return any("as a string" in reason for reason in stack.failures())


def cloud_control_stringifies_scalars(box: Sandbox) -> bool:
    event = through_cloud_control(box, "create_resource", DesiredState=json.dumps(with_payload(box)["Properties"]))
    return "as a string" in event.get("StatusMessage", "")


def cloud_control_names_a_stack(box: Sandbox) -> bool:
    name = box.name()
    through_cloud_control(box, "create_resource", DesiredState=json.dumps(resource(name, "one")["Properties"]))
    return "versioned-ssm:stack" in our_tags(box, name)


def an_import_is_followed_by_an_update(box: Sandbox) -> bool:
    stack, name = box.stack(), box.document()
    stack.execute(stack.plan_import(template(Doc={**resource(name, "one"), "DeletionPolicy": "Retain"}), Doc=name))
    return bool(our_tags(box, name))


def drift_tells_a_number_from_its_text(box: Sandbox) -> bool:
    stack, declared = box.stack(), content("one")
    declared["mainSteps"][0]["inputs"]["timeoutSeconds"] = 60
    deploy(stack, Doc=resource(box.name(), "", Content=declared))
    return bool(stack.drift("Doc"))


PROBES: list[Callable[[Sandbox], bool]] = [
    a_stack_stringifies_scalars,
    cloud_control_stringifies_scalars,
    cloud_control_names_a_stack,
    an_import_is_followed_by_an_update,
    drift_tells_a_number_from_its_text,
]
