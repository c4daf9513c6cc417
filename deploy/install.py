"""Registers the type, or upgrades it. docs/install.md describes the parameters."""

import argparse
import hashlib
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from deploy.cli import CannotInstall, ask, deploy, describe, run

HERE = Path(__file__).parent
STACK = "versioned-ssm-document"
STACK_SETS_PRINCIPAL = "member.org.stacksets.cloudformation.amazonaws.com"
WORKED_OUT = ("PackageUrl", "Bucket", "PackageKey", "TemplateKey", "ManagementAccountId")


@dataclass
class Target:
    account: str
    region: str


def parameters_of(template: Path) -> list[str]:
    section = template.read_text(encoding="utf-8").partition("\nParameters:\n")[2].partition("\n\n")[0]
    return [name for name in re.findall(r"^  (\w+):", section, re.MULTILINE) if name not in WORKED_OUT]


def parse_parameters(words: list[str], template: Path) -> dict[str, str]:
    """The CLI ignores a parameter that it does not know, so a misspelt limit would leave the role wide."""
    known, parameters = parameters_of(template), {}
    # A space after a comma splits a list into several words.
    for word in re.sub(r"\s*,\s*", ",", " ".join(words)).split():
        key, equals, value = word.partition("=")
        if key not in known or not equals:
            raise CannotInstall(f"{word!r} is not KEY=VALUE with one of these keys: {', '.join(known)}.")
        parameters[key] = value
    return parameters


def find_target() -> Target:
    # Only this command shows the region that the CLI would use, wherever that comes from.
    found = re.search(r"^ *region[ :]+([a-z]+(-[a-z]+)+-\d+)", run("configure", "list"), re.MULTILINE)
    if not found:
        raise CannotInstall("the AWS CLI has no region. Set AWS_DEFAULT_REGION, or give your profile one.")
    try:
        return Target(ask("sts", "get-caller-identity")["Account"], found[1])
    except CannotInstall as failure:
        raise CannotInstall(
            f"the AWS CLI has no credentials that work. Sign in, or set AWS_PROFILE.\n{failure}"
        ) from None


def deploy_bucket(stack: str, organization: str = "") -> str:
    deploy(stack, HERE / "bucket.yaml", {"OrganizationId": organization})
    found = ask("cloudformation", "describe-stack-resource", "--stack-name", stack, "--logical-resource-id", "Bucket")
    return str(found["StackResourceDetail"]["PhysicalResourceId"])


def upload(bucket: str, path: Path) -> str:
    """Gives the key. The registry takes a package only once for each key, so the key follows the content."""
    key = f"{hashlib.sha256(path.read_bytes()).hexdigest()}/{path.name}"
    if not ask("s3api", "list-objects-v2", "--bucket", bucket, "--prefix", key, "--query", "Contents"):
        print(f"Uploading s3://{bucket}/{key}", flush=True)
        run("s3api", "put-object", "--bucket", bucket, "--key", key, "--body", str(path))
    return key


def in_account(package: Path, words: list[str]) -> str:
    parameters = parse_parameters(words, HERE / "type.yaml")
    target = find_target()
    print(f"Installing in account {target.account}, region {target.region}")
    bucket = deploy_bucket(f"{STACK}-packages")
    deploy(STACK, HERE / "type.yaml", {**parameters, "PackageUrl": f"s3://{bucket}/{upload(bucket, package)}"})
    return STACK


def find_organization(account: str) -> tuple[str, str]:
    """Its id and its management account, once it is clear that `account` may deploy StackSets to it."""
    try:
        organization = ask("organizations", "describe-organization")["Organization"]
        trusted = ask("organizations", "list-aws-service-access-for-organization")["EnabledServicePrincipals"]
    except CannotInstall as failure:
        remedy = "Use an organization's management account, or its delegated administrator for StackSets."
        raise CannotInstall(f"account {account} cannot read an organization. {remedy}\n{failure}") from None
    management = organization["MasterAccountId"]
    if STACK_SETS_PRINCIPAL not in [service["ServicePrincipal"] for service in trusted]:
        raise CannotInstall(
            f"StackSets has no trusted access to the organization. In the management account, {management}, run:\n"
            "aws cloudformation activate-organizations-access"
        )
    delegates = ["organizations", "list-delegated-administrators", "--service-principal", STACK_SETS_PRINCIPAL]
    if account != management and account not in ask(*delegates, "--query", "DelegatedAdministrators[].Id"):
        raise CannotInstall(
            f"account {account} is not a delegated administrator. In the management account, {management}, run:\n"
            f"aws organizations register-delegated-administrator --account-id {account} "
            f"--service-principal {STACK_SETS_PRINCIPAL}"
        )
    return organization["Id"], management


def in_organization(package: Path, words: list[str]) -> str:
    parameters, stack = parse_parameters(words, HERE / "organization.yaml"), f"{STACK}-organization"
    target = find_target()
    organization, management = find_organization(target.account)
    # Only the first time: a default that replaced the stack's own list would uninstall from the rest.
    if describe(stack).get("StackStatus") in (None, "REVIEW_IN_PROGRESS"):
        if "OrganizationalUnitIds" not in parameters:
            raise CannotInstall("name the OUs or the root, as in PARAMETERS='OrganizationalUnitIds=r-ab12'.")
        parameters.setdefault("Regions", target.region)
    print(f"Installing in organization {organization}, from account {target.account}, region {target.region}")
    bucket = deploy_bucket(f"{stack}-packages", organization)
    keys = {"PackageKey": upload(bucket, package), "TemplateKey": upload(bucket, HERE / "type.yaml")}
    deploy(
        stack, HERE / "organization.yaml", {**parameters, **keys, "Bucket": bucket, "ManagementAccountId": management}
    )
    return stack


if __name__ == "__main__":
    scopes = {"account": in_account, "organization": in_organization}
    parser = argparse.ArgumentParser(prog="python -m deploy.install", description=__doc__)
    parser.add_argument("scope", choices=scopes)
    parser.add_argument("package", type=Path, help="the zip that `make package` writes")
    parser.add_argument("parameters", nargs="*", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if not arguments.package.is_file():
        parser.error(f"there is no {arguments.package}; run `make package`")
    try:
        installed = describe(scopes[arguments.scope](arguments.package, arguments.parameters))
    except CannotInstall as cause:
        sys.exit(f"Cannot install: {cause}")
    print("Installed.")
    for output in installed.get("Outputs", []):
        print(f"  {output['OutputKey']}: {output['OutputValue']}")
