const assert = require("node:assert/strict");
const { test } = require("node:test");
const iam = require("aws-cdk-lib/aws-iam");
const { Document } = require("..");
const { A, newDocument, newStack, properties, refused } = require("./support");

const SHARED = `arn:aws:ssm:eu-west-1:${A}:document/Patch`;
const local = (service, resource) => `arn:aws:${service}:eu-west-1:123456789012:${resource}`;
const EVERY_NODE = [local("ec2", "instance/*"), local("ssm", "managed-instance/*")];

function statements(method, nodes, document = Document.fromDocumentArn(newStack(), "Doc", SHARED)) {
  const role = new iam.Role(document.stack, "Role", { assumedBy: new iam.AccountRootPrincipal() });
  assert.ok(document[method](role, nodes).success);
  const { Statement } = properties(role, "AWS::IAM::Policy").PolicyDocument;
  return Statement.map(({ Action, Resource, Condition }) => [Action, Resource, ...(Condition ? [Condition] : [])]);
}

test("reading is granted on the document alone", () => {
  const actions = ["ssm:DescribeDocument", "ssm:GetDocument", "ssm:ListDocumentVersions"];
  assert.deepEqual(statements("grantRead", undefined, newDocument()), [[actions, { "Fn::GetAtt": ["Doc", "Arn"] }]]);
});

test("a command is granted on the owner's document and on the nodes of this account", () => {
  assert.deepEqual(statements("grantSendCommand"), [
    ["ssm:SendCommand", EVERY_NODE],
    ["ssm:SendCommand", SHARED],
  ]);
});

test("ids and tags narrow the nodes, and the tags are not asked of the document", () => {
  const nodes = [local("ec2", "instance/i-1"), local("ssm", "managed-instance/mi-2")];
  assert.deepEqual(statements("grantSendCommand", { instanceIds: ["i-1", "mi-2"], tags: { Stage: "dev" } }), [
    ["ssm:SendCommand", nodes, { StringEquals: { "ssm:resourceTag/Stage": "dev" } }],
    ["ssm:SendCommand", SHARED],
  ]);
});

test("an empty scope is not taken for every node", () => {
  for (const nodes of [{ instanceIds: [] }, { tags: {} }])
    refused(() => statements("grantSendCommand", nodes), "empty");
});

test("an automation is granted in both forms that IAM checks", () => {
  const resources = [
    SHARED,
    local("ssm", "automation-execution/*"),
    `arn:aws:ssm:eu-west-1:${A}:automation-definition/Patch:*`,
  ];
  assert.deepEqual(statements("grantStartAutomation"), [["ssm:StartAutomationExecution", resources]]);
  const [[, own]] = statements("grantStartAutomation", undefined, newDocument());
  assert.deepEqual(own[2], { "Fn::Join": ["", [local("ssm", "automation-definition/"), { Ref: "Doc" }, ":*"]] });
});

test("a session is granted with this document only, and on the grantee's own sessions", () => {
  assert.deepEqual(statements("grantStartSession"), [
    [
      ["ssmmessages:OpenDataChannel", "ssm:ResumeSession", "ssm:TerminateSession"],
      local("ssm", "session/${aws:userid}-*"),
    ],
    ["ssm:StartSession", EVERY_NODE, { BoolIfExists: { "ssm:SessionDocumentAccessCheck": "true" } }],
    ["ssm:StartSession", SHARED],
  ]);
});
