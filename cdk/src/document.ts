import { Lazy, RemovalPolicy, Stack } from "aws-cdk-lib";
import * as ssm from "aws-cdk-lib/aws-ssm";
import { Construct } from "constructs";
import { Attachment } from "./attachment";
import { DocumentContent } from "./content";
import { DocumentDeletionPolicy } from "./deletion-policy";
import { DocumentBase, IDocument } from "./document-base";
import { VersionPin } from "./pin";
import { contentFaults } from "./private/content-faults";
import { ImportedDocument } from "./private/imported";
import { checkName, checkOwnName, checkVersionProperties, isAmazons } from "./private/names";
import { LISTS, Shares } from "./private/shares";
import { CfnDocument, CloudProvider, DocumentType } from "./schema.generated";

/** Who can use a document. It is the whole truth: every other share is revoked. */
export interface Sharing {
  /**
   * The accounts that see the default version.
   *
   * @default - none
   */
  readonly accountIds?: string[];
  /**
   * The accounts that see the newest version, even one that is staged behind a pin.
   *
   * @default - none
   */
  readonly latestVersionAccountIds?: string[];
  /**
   * The accounts that see every version.
   *
   * @default - none
   */
  readonly allVersionsAccountIds?: string[];
  /**
   * Whether every AWS account can use the document.
   *
   * @default false
   */
  readonly public?: boolean;
}

/** A document that another depends on. */
export interface RequiredDocument {
  /** The document, such as the schema of an application configuration. */
  readonly document: ssm.IDocumentRef;
  /**
   * A number, `$LATEST` or `$DEFAULT`.
   *
   * @default - SSM chooses
   */
  readonly version?: string;
}

/** The properties of a document. */
export interface DocumentProps {
  /** The content. A change makes a new version. */
  readonly content: DocumentContent;
  /**
   * The name. A change replaces the document.
   *
   * @default - generated
   */
  readonly documentName?: string;
  /**
   * The type. A change replaces the document.
   *
   * @default DocumentType.COMMAND
   */
  readonly documentType?: DocumentType;
  /**
   * The name of the version that holds the content. Change it whenever the content changes.
   *
   * @default - none
   */
  readonly versionName?: string;
  /**
   * The friendly name of the version.
   *
   * @default - none
   */
  readonly displayName?: string;
  /**
   * The kind of resource that the document can run on, such as `/AWS::EC2::Instance`.
   *
   * @default - none
   */
  readonly targetType?: string;
  /**
   * The clouds whose nodes the version supports.
   *
   * @default - AWS
   */
  readonly cloudProviders?: CloudProvider[];
  /**
   * The files of the version. The type's execution role must be able to read them.
   *
   * @default - none
   */
  readonly attachments?: Attachment[];
  /**
   * The documents that this one depends on. A change replaces the document.
   *
   * @default - none
   */
  readonly requires?: RequiredDocument[];
  /**
   * The version that stays the default while new content is staged.
   *
   * @default - new content becomes the default
   */
  readonly pin?: VersionPin;
  /**
   * Who can use the document. `shareWith` and its kin add to this.
   *
   * @default - shares that the stack never declared are left alone
   */
  readonly sharing?: Sharing;
  /**
   * What becomes of the document when the resource is deleted.
   *
   * @default DocumentDeletionPolicy.DELETE
   */
  readonly deletionPolicy?: DocumentDeletionPolicy;
  /**
   * CloudFormation's own policy. One that retains skips `deletionPolicy`, and leaves the document as it is.
   *
   * @default - `deletionPolicy` decides
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Whether to take over a document of this name that no stack manages. It needs a `deletionPolicy` that keeps it.
   *
   * @default false
   */
  readonly adoptExisting?: boolean;
  /**
   * Whether synthesis checks that the content parses, fits, and declares the parameters that it uses.
   *
   * @default true
   */
  readonly checkContent?: boolean;
}

/**
 * A Systems Manager document that is versioned in place.
 *
 * @resource Versioned::SSM::Document
 */
export class Document extends DocumentBase {
  /** A document of the stack's account and region, or one of Amazon's, such as `AWS-RunShellScript`. */
  public static fromDocumentName(scope: Construct, id: string, documentName: string): IDocument {
    checkName(scope, documentName);
    const account = isAmazons(documentName) ? "" : undefined;
    const arn = Stack.of(scope).formatArn({
      service: "ssm",
      account,
      resource: "document",
      resourceName: documentName,
    });
    return new ImportedDocument(scope, id, arn);
  }

  /** Any document, such as one that another account shares. */
  public static fromDocumentArn(scope: Construct, id: string, documentArn: string): IDocument {
    return new ImportedDocument(scope, id, documentArn);
  }

  public readonly documentName: string;
  public readonly documentArn: string;
  public readonly automationDefinitionArn: string;
  public readonly releasedVersion?: string;
  /**
   * The number of the version that holds the declared content. Use it in this stack only: an export cannot change.
   *
   * @attribute
   */
  public readonly documentVersion: string;
  /**
   * The number of the default version.
   *
   * @attribute
   */
  public readonly defaultVersion: string;
  /**
   * The number of the newest version.
   *
   * @attribute
   */
  public readonly latestVersion: string;
  /**
   * The SHA-256 hash of `documentVersion`.
   *
   * @attribute
   */
  public readonly documentHash: string;
  /**
   * The `schemaVersion` of the content.
   *
   * @attribute
   */
  public readonly schemaVersion: string;
  /**
   * The status of `documentVersion`, such as `Active`.
   *
   * @attribute
   */
  public readonly status: string;
  /**
   * The `description` in the content.
   *
   * @attribute
   */
  public readonly description: string;
  /**
   * The account that owns the document.
   *
   * @attribute
   */
  public readonly owner: string;
  /**
   * The time at which `documentVersion` was made.
   *
   * @attribute
   */
  public readonly createdDate: string;
  /**
   * The operating systems that the content supports.
   *
   * @attribute
   */
  public readonly platformTypes: string[];
  /**
   * The names of the parameters that the content declares.
   *
   * @attribute
   */
  public readonly parameterNames: string[];

  private readonly shares: Shares;

  constructor(scope: Construct, id: string, props: DocumentProps) {
    super(scope, id, { physicalName: props.documentName });
    const { content, pin, sharing, versionName, displayName, targetType } = props;
    checkOwnName(this, props.documentName);
    checkVersionProperties(this, { versionName, displayName, targetType, pinnedVersionName: pin?.versionName });
    this.shares = new Shares(this, sharing?.public);
    if (sharing) LISTS.forEach((list) => this.shares.add(list, sharing[list] ?? []));

    const type = props.documentType ?? DocumentType.COMMAND;
    const resource = new CfnDocument(this, "Resource", {
      name: this.physicalName,
      documentType: props.documentType,
      content: content._render(this, type),
      documentFormat: content.format,
      versionName,
      displayName,
      targetType,
      cloudProviders: unlessEmpty(props.cloudProviders),
      attachments: props.attachments?.map((attachment, index) => attachment._bind(this, `Attachment${index}`)),
      requires: unlessEmpty(props.requires)?.map(({ document, version }) => ({
        name: document.documentRef.documentName,
        version,
      })),
      pinnedVersionNumber: pin?.versionNumber,
      pinnedVersionName: pin?.versionName,
      sharing: Lazy.uncachedAny({ produce: () => this.shares.render() }),
      documentDeletionPolicy: props.deletionPolicy?.value,
      adoptExisting: props.adoptExisting,
    });
    if (props.removalPolicy) this.applyRemovalPolicy(props.removalPolicy);
    if (props.checkContent ?? true) {
      const faults = () => contentFaults(this.stack.resolve(resource.content), type, content.format);
      this.node.addValidation({ validate: () => faults().map((fault) => `${content.path ?? "The content"} ${fault}`) });
    }

    this.documentName = this.getResourceNameAttribute(resource.ref);
    const components = { service: "ssm", resource: "document", resourceName: this.physicalName };
    this.documentArn = this.getResourceArnAttribute(resource.attrArn, components);
    this.automationDefinitionArn = resource.attrAutomationDefinitionArn;
    this.releasedVersion = pin ? resource.attrDefaultVersion : resource.attrDocumentVersion;
    this.documentVersion = resource.attrDocumentVersion;
    this.defaultVersion = resource.attrDefaultVersion;
    this.latestVersion = resource.attrLatestVersion;
    this.documentHash = resource.attrHash;
    this.schemaVersion = resource.attrSchemaVersion;
    this.status = resource.attrStatus;
    this.description = resource.attrDescription;
    this.owner = resource.attrOwner;
    this.createdDate = resource.attrCreatedDate;
    this.platformTypes = resource.attrPlatformTypes;
    this.parameterNames = resource.attrParameterNames;
  }

  /** Lets accounts use the default version. Every share that the stack does not declare is then revoked. */
  public shareWith(...accountIds: string[]): void {
    this.shares.add("accountIds", accountIds);
  }

  /** Lets accounts use the newest version, even one that is staged behind a pin. */
  public shareLatestVersionWith(...accountIds: string[]): void {
    this.shares.add("latestVersionAccountIds", accountIds);
  }

  /** Lets accounts use every version. */
  public shareAllVersionsWith(...accountIds: string[]): void {
    this.shares.add("allVersionsAccountIds", accountIds);
  }

  /** @internal */
  protected _definitionArn(version: string): string {
    const resourceName = `${this.documentName}:${version}`;
    return this.stack.formatArn({ service: "ssm", resource: "automation-definition", resourceName });
  }
}

/** The schema takes no empty list for these. */
function unlessEmpty<T>(list?: T[]): T[] | undefined {
  return list?.length ? list : undefined;
}
