"""Stacks and documents, as the demo and the tests drive and inspect them."""

import time
from dataclasses import dataclass
from typing import Any

from local.servers import LocalAws

STACK_TIMEOUT_SECONDS = 120


class Stack:
    def __init__(self, aws: LocalAws, name: str) -> None:
        self.client = aws.client("cloudformation")
        self.name = name
        self.id: str | None = None

    def deploy(self, template: str, tags: dict[str, str] | None = None, **parameters: str) -> str:
        """Creates or updates the stack, and gives the status that it ends in."""
        call = self.client.update_stack if self.id else self.client.create_stack
        self.id = call(
            StackName=self.name,
            TemplateBody=template,
            Parameters=[{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
            Tags=[{"Key": key, "Value": value} for key, value in (tags or {}).items()],
        )["StackId"]
        return self.wait()

    def delete(self) -> str:
        self.client.delete_stack(StackName=self.name)
        return self.wait()

    def wait(self) -> str:
        """The SDK's own waiters look only every 30 seconds."""
        deadline = time.monotonic() + STACK_TIMEOUT_SECONDS
        while (status := str(self.describe()["StackStatus"])).endswith("_IN_PROGRESS"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.name} is still {status}")
            time.sleep(0.05)
        return status

    def describe(self) -> Any:
        return self.client.describe_stacks(StackName=self.id)["Stacks"][0]

    def outputs(self) -> dict[str, str]:
        return {output["OutputKey"]: output["OutputValue"] for output in self.describe()["Outputs"]}

    def failures(self) -> list[str]:
        """Why each resource failed, newest first."""
        events = self.client.describe_stack_events(StackName=self.id)["StackEvents"]
        return [event["ResourceStatusReason"] for event in events if event["ResourceStatus"].endswith("_FAILED")]


@dataclass
class Document:
    descriptions: dict[int, str]
    default: int
    shares: list[str]


def read_document(aws: LocalAws, name: str) -> Document | None:
    ssm = aws.client("ssm")
    try:
        default = ssm.describe_document(Name=name)["Document"]["DefaultVersion"]
    except ssm.exceptions.InvalidDocument:
        return None
    numbers = (
        ssm.get_paginator("list_document_versions").paginate(Name=name).search("DocumentVersions[].DocumentVersion")
    )
    descriptions = {
        int(number): ssm.describe_document(Name=name, DocumentVersion=number)["Document"].get("Description", "")
        for number in sorted(numbers, key=int)
    }
    shares = ssm.describe_document_permission(Name=name, PermissionType="Share")["AccountIds"]
    return Document(descriptions, int(default), sorted(shares))
