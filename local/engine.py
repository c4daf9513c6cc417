"""Runs MiniStack with our type registered. MiniStack has no registry, so this reaches into its private tables."""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

from ministack import app
from ministack.core.responses import get_account_id, get_region
from ministack.services import cloudformation, lambda_svc
from ministack.services.cloudformation import changesets, drift, provisioners, stacks

from local import apis, association
from local.loopback import refuse_other_hosts
from local.registry import FUNCTION, HandlerFailed, Json, Resource
from scripts.project import SCHEMA, properties_in

TYPE = SCHEMA["typeName"]
# Stack tags ride among the properties, so that the engine sees a change to them and rolls one back.
STACK_TAGS = "stack tags"
SETTLING_SECONDS = 5


def resource(stack_name: str, logical_id: str) -> Resource:
    return Resource.in_stack(os.environ["AWS_ENDPOINT_URL"], cloudformation._stacks[stack_name]["StackId"], logical_id)


def own(properties: Json, **identifier: str) -> Json:
    return {**identifier, **{name: value for name, value in properties.items() if name != STACK_TAGS}}


def answers(model: Json) -> tuple[str, Json]:
    """To `Ref` and `Fn::GetAtt`, which CloudFormation takes from READ."""
    return model["Name"], {attribute: model[attribute] for attribute in properties_in("readOnlyProperties")}


def described(target: Resource, name: str) -> tuple[str, Json]:
    return answers(target.run("READ", resourceProperties={"Name": name}))


def read_now(name: str, *_: Json) -> Json | None:
    """READ for import and drift detection. They hold up the server, so it cannot go through the server, nor log."""
    data = {"resourceProperties": {"Name": name}, "providerLogGroupName": None}
    request = Resource("", get_account_id(), get_region()).request("READ", data)
    event = lambda_svc._execute_function(lambda_svc._functions[FUNCTION], request)["body"]
    if event["status"] != "SUCCESS" and event["errorCode"] != "NotFound":
        raise HandlerFailed(event)
    model: Json | None = event.get("resourceModel")
    return model


def import_problem(name: str) -> str | None:
    return None if read_now(name) else f"Resource of type '{TYPE}' with identifier '{name}' was not found."


def ssm() -> Any:
    return association.ssm(get_account_id(), get_region())


def create(logical_id: str, properties: Json, stack_name: str) -> tuple[str, Json]:
    target = resource(stack_name, logical_id)
    try:
        model = target.run("CREATE", resourceProperties=own(properties), stackTags=properties[STACK_TAGS])
    except HandlerFailed as failure:
        # A rollback deletes a resource whose failed create named it. MiniStack would forget it.
        if named := failure.event.get("resourceModel"):
            with contextlib.suppress(HandlerFailed):
                delete(named["Name"], properties, stack_name, logical_id)
        raise
    return described(target, model["Name"])


def update(name: str, old: Json, new: Json, stack_name: str, logical_id: str) -> tuple[str, Json]:
    target = resource(stack_name, logical_id)
    target.run(
        "UPDATE",
        resourceProperties=own(new, Name=name),
        previousResourceProperties=own(old, Name=name),
        stackTags=new[STACK_TAGS],
        previousStackTags=old[STACK_TAGS],
    )
    return described(target, name)


def delete(name: str, properties: Json, stack_name: str, logical_id: str) -> None:
    try:
        resource(stack_name, logical_id).run("DELETE", resourceProperties=own(properties, Name=name))
    except HandlerFailed as failure:
        if failure.event["errorCode"] != "NotFound":
            raise


def with_stack_tags(properties: Json, tags: list[Json] | None, *_: str) -> Json:
    return {**properties, STACK_TAGS: {tag["Key"]: tag["Value"] for tag in tags or []}}


def override(function_name: str, ours: Callable[..., Any]) -> None:
    """Makes an engine function whose first argument is a resource type call `ours` for our type."""
    theirs = getattr(stacks, function_name)

    def dispatch(resource_type: str, *arguments: Any) -> Any:
        return ours(*arguments) if resource_type == TYPE else theirs(resource_type, *arguments)

    for module in (stacks, provisioners):
        setattr(module, function_name, dispatch)


def settling(handle_request: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    """Holds a reply for a moment while a stack is busy. Once the CLI has seen IN_PROGRESS, it sleeps for 30 seconds."""

    def is_busy() -> bool:
        statuses = (stack["StackStatus"] for stack in cloudformation._stacks.values())
        return any(status.endswith("_IN_PROGRESS") and status != "REVIEW_IN_PROGRESS" for status in statuses)

    async def handle(*arguments: Any) -> Any:
        reply = await handle_request(*arguments)
        deadline = time.monotonic() + SETTLING_SECONDS
        while is_busy() and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        return reply

    return handle


def register() -> None:
    provisioners._RESOURCE_HANDLERS[TYPE] = {
        "create": create,
        "update": update,
        "update_with_logical_id": True,
        "import": lambda identifier: answers(read_now(identifier["Name"]) or {}),
    }
    provisioners._RESOURCE_HANDLERS[association.TYPE] = {
        "create": lambda _id, properties, _stack: association.create(ssm(), properties),
        "update": lambda identifier, _old, new, _stack: association.update(ssm(), identifier, new),
        "delete": lambda identifier, _properties: association.delete(ssm(), identifier),
    }
    # The type is always registered here, so the installer's own two resources do nothing.
    for registration in ("ResourceVersion", "ResourceDefaultVersion"):
        provisioners._RESOURCE_HANDLERS[f"AWS::CloudFormation::{registration}"] = {
            "create": lambda logical_id, *_: (logical_id, {}),
            "delete": lambda *_: None,
        }
    changesets._IMPORT_LOOKUPS[TYPE] = (("Name",), import_problem)
    uncompared = properties_in("readOnlyProperties") + properties_in("writeOnlyProperties")
    drift._DRIFT_READERS[TYPE] = (read_now, frozenset(SCHEMA["properties"]) - {*uncompared})
    drift.DRIFT_DETECTABLE_STATUSES |= {"IMPORT_COMPLETE"}
    provisioners._STACK_TAG_PROPERTY[TYPE] = ("Tags", "list")
    provisioners._REPLACING_PROPERTIES[TYPE] = tuple(properties_in("createOnlyProperties"))
    provisioners._CUSTOM_NAME_REPLACEMENT[TYPE] = {"name": "Name"}
    # The table's own delete hook is not told the stack.
    override("_delete_resource", delete)
    override("_with_stack_tags", with_stack_tags)
    # The handler runs in this same server's Lambda, so waiting for it must not block the server.
    override("_runs_on_worker_thread", lambda: True)
    # An update that fails halfway is rolled back too.
    override("_sends_back_failed_update", lambda: True)


if __name__ == "__main__":
    refuse_other_hosts()
    register()
    apis.register()
    cloudformation.handle_request = settling(cloudformation.handle_request)
    app.main()
