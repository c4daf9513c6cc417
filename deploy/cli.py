"""The user's own AWS CLI, with whatever profile, region and sign-in they have given it."""

import json
import subprocess
from pathlib import Path
from typing import Any


class CannotInstall(Exception):
    pass


def run(*arguments: str) -> str:
    try:
        result = subprocess.run(["aws", *arguments], capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise CannotInstall("there is no `aws` command. Install the AWS CLI.") from error
    if result.returncode:
        raise CannotInstall(f"`aws {' '.join(arguments[:2])}` said: {result.stderr.strip()}")
    return result.stdout


def ask(*arguments: str) -> Any:
    return json.loads(run(*arguments, "--output", "json"))


def describe(stack: str) -> dict[str, Any]:
    """Empty, if there is no such stack."""
    try:
        return dict(ask("cloudformation", "describe-stacks", "--stack-name", stack)["Stacks"][0])
    except CannotInstall as failure:
        if "does not exist" in str(failure):
            return {}
        raise


def deploy(stack: str, template: Path, parameters: dict[str, str]) -> None:
    """A parameter that is left out keeps the value that it has."""
    print(f"Deploying the stack {stack}", flush=True)
    command = ["cloudformation", "deploy", "--stack-name", stack, "--template-file", str(template)]
    command += ["--capabilities", "CAPABILITY_IAM", "--no-fail-on-empty-changeset"]
    try:
        output = run(*command, "--parameter-overrides", *(f"{key}={value}" for key, value in parameters.items()))
    except CannotInstall as failure:
        output = str(failure)
        if "No updates are to be performed" not in output:
            raise CannotInstall("\n".join([output, *failures(stack)])) from failure
    if "No changes to deploy" in output or "No updates" in output:
        print("  It is up to date.")


def failures(stack: str) -> list[str]:
    """Why the last operation failed, which `deploy` does not say."""
    status = describe(stack).get("StackStatus", "")
    if "ROLLBACK" not in status:
        return []
    lines = []
    for event in ask("cloudformation", "describe-stack-events", "--stack-name", stack)["StackEvents"]:
        if event.get("ResourceStatusReason") == "User Initiated":
            break
        if event["ResourceStatus"].endswith("_FAILED"):
            lines.append(f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason')}")
    if status == "ROLLBACK_COMPLETE":
        lines.append(f"Before trying again: aws cloudformation delete-stack --stack-name {stack}")
    return lines
