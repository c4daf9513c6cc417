const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Duration, Stack, aws_events: events, aws_s3: s3, aws_ssm: ssm } = require("aws-cdk-lib");
const { Association, AssociationTarget, Document, Threshold, VersionPin } = require("..");
const { A, newDocument, newStack, properties, refused } = require("./support");

const CRON = events.Schedule.cron({ weekDay: "TUE#2", hour: "2", minute: "0" });
const associated = (options, document = newDocument()) =>
  properties(document.addAssociation("Run", options), "AWS::SSM::Association");
const attribute = (name) => ({ "Fn::GetAtt": ["Doc", name] });

test("every option reaches the native association", () => {
  const document = newDocument();
  const options = {
    associationName: "weekly",
    targets: [AssociationTarget.tag("Patch", "a", "b"), AssociationTarget.tagKey("Managed")],
    parameters: { Packages: ["kernel"] },
    automationTargetParameterName: "InstanceId",
    schedule: CRON,
    scheduleOffset: Duration.hours(48),
    calendars: [Document.fromDocumentName(document.stack, "Calendar", "Freeze")],
    maxConcurrency: Threshold.percent(10),
    maxErrors: Threshold.count(0),
    complianceSeverity: "HIGH",
    syncCompliance: "MANUAL",
    outputLocation: { bucket: s3.Bucket.fromBucketName(document.stack, "Bucket", "output"), keyPrefix: "patch" },
    waitForSuccess: Duration.minutes(5),
  };
  assert.deepEqual(associated(options, document), {
    Name: { Ref: "Doc" },
    DocumentVersion: attribute("DocumentVersion"),
    AssociationName: "weekly",
    Targets: [
      { Key: "tag:Patch", Values: ["a", "b"] },
      { Key: "tag-key", Values: ["Managed"] },
    ],
    Parameters: { Packages: ["kernel"] },
    AutomationTargetParameterName: "InstanceId",
    ScheduleExpression: "cron(0 2 ? * TUE#2 *)",
    ScheduleOffset: 2,
    ApplyOnlyAtCronInterval: true,
    CalendarNames: ["arn:aws:ssm:eu-west-1:123456789012:document/Freeze"],
    MaxConcurrency: "10%",
    MaxErrors: "0",
    ComplianceSeverity: "HIGH",
    SyncCompliance: "MANUAL",
    OutputLocation: { S3Location: { OutputS3BucketName: "output", OutputS3KeyPrefix: "patch" } },
    WaitForSuccessTimeoutSeconds: 300,
  });
});

test("what is staged behind a pin runs only where it is asked for", () => {
  const [fleet, canary] = [1, 2].map(() => newDocument({ pin: VersionPin.byNumber(1) }));
  assert.deepEqual(associated({}, fleet).DocumentVersion, attribute("DefaultVersion"));
  assert.deepEqual(
    associated({ documentVersion: canary.documentVersion }, canary).DocumentVersion,
    attribute("DocumentVersion"),
  );
});

test("another account's document is named by its ARN, with no version", () => {
  const arn = `arn:aws:ssm:eu-west-1:${A}:document/Patch`;
  assert.deepEqual(associated(undefined, Document.fromDocumentArn(newStack(), "Doc", arn)), { Name: arn });
});

test("CDK's own association takes a document", () => {
  const document = newDocument();
  const native = new ssm.CfnAssociation(document.stack, "Native", { name: document });
  assert.deepEqual(properties(native, "AWS::SSM::Association"), { Name: { Ref: "Doc" } });
});

test("options that State Manager would refuse are refused with the remedy", () => {
  const rate = events.Schedule.rate(Duration.hours(1));
  refused(() => associated({ schedule: rate, applyOnlyAtCronInterval: true }), "rate(1 hour)", "Schedule.cron");
  refused(() => associated({ scheduleOffset: Duration.days(1) }), "scheduleOffset needs a cron schedule");
  refused(() => associated({ schedule: CRON, scheduleOffset: Duration.days(7) }), "7 days", "1 to 6");
  refused(
    () => associated({ schedule: CRON, scheduleOffset: Duration.days(1), applyOnlyAtCronInterval: false }),
    "Remove one",
  );
  refused(() => associated({ waitForSuccess: Duration.seconds(5) }), "5 seconds", "15");
  refused(() => associated({ maxConcurrency: Threshold.count(0) }), "nothing would run");
  refused(() => Threshold.percent(150), "150%");
  refused(() => AssociationTarget.instanceIds(), "no value");
});

test("a version is never exported, since it could then not change", () => {
  const document = newDocument();
  const other = new Stack(document.node.root, "Other", { env: document.env });
  refused(() => new Association(other, "Tied", { document }), "another stack", "$DEFAULT");
  other.node.tryRemoveChild("Tied");
  const loose = new Association(other, "Loose", { document, documentVersion: "$DEFAULT" });
  assert.equal(properties(loose, "AWS::SSM::Association").DocumentVersion, "$DEFAULT");
});
