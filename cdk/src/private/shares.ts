import { Fn, Token } from "aws-cdk-lib";
import { IConstruct } from "constructs";
import { CfnDocument } from "../schema.generated";
import { isKnown, refuse } from "./refuse";

export const LISTS = ["accountIds", "latestVersionAccountIds", "allVersionsAccountIds"] as const;
type List = (typeof LISTS)[number];
/** SSM's quota for one document. */
const ACCOUNT_LIMIT = 1000;

/** The accounts that a document is shared with, gathered from its props and its methods. */
export class Shares {
  private readonly listOf = new Map<string, List>();
  private isDeclared = false;

  constructor(
    private readonly document: IConstruct,
    private readonly isPublic?: boolean,
  ) {}

  /** Even with no account, this declares `Sharing`, which revokes every other share. */
  public add(list: List, accounts: string[]): void {
    this.isDeclared = true;
    // Blanks and padding come from splitting a line of text, and numbers from JSON context.
    for (const account of accounts.map((entry) => String(entry).trim()).filter(Boolean)) {
      if (!isListToken(account)) checkAccount(this.document, account);
      if (this.isPublic) refuse(this.document, `it is public, so it cannot be shared with ${account}. Choose one.`);
      const other = this.listOf.get(account) ?? list;
      if (other !== list) refuse(this.document, `${account} is in both ${other} and ${list}. Keep it in one.`);
      this.listOf.set(account, list);
    }
    if (this.listOf.size > ACCOUNT_LIMIT) {
      refuse(
        this.document,
        `${this.listOf.size} accounts are over SSM's limit of ${ACCOUNT_LIMIT}. Use two documents.`,
      );
    }
  }

  public render(): CfnDocument.SharingProperty | undefined {
    if (!this.isDeclared) return undefined;
    const entries = (list: List) => [...this.listOf.keys()].filter((account) => this.listOf.get(account) === list);
    return { ...Object.fromEntries(LISTS.map((list) => [list, flatten(entries(list))])), public: this.isPublic };
  }
}

export function checkAccount(scope: IConstruct, account: string): void {
  if (!isKnown(account) || /^[0-9]{12}$/.test(account)) return;
  const remedies: [RegExp, string][] = [
    [/^[0-9]{1,11}$/, "It has under 12 digits; if it lost a leading zero, write it as a string."],
    [/^all$/i, "To share with everybody, set sharing.public."],
    [/^(ou-|o-|r-|arn:)/, "An organization, an OU or an ARN will not do; give the account's 12 digits."],
    [/,/, "Give each account as an entry of its own."],
  ];
  const remedy =
    remedies.find(([pattern]) => pattern.test(account))?.[1] ?? "Give 12 digits, with nothing between them.";
  refuse(scope, `${JSON.stringify(account)} is not an account id. ${remedy}`);
}

/** What spreading a list that only the deploy knows, such as a parameter's, leaves. */
function isListToken(entry: string): boolean {
  return Token.isUnresolved([entry]);
}

/** CloudFormation can join lists only by way of text. */
function flatten(entries: string[]): string[] | undefined {
  if (entries.length === 0) return undefined;
  if (entries.length === 1 || !entries.some(isListToken)) return entries;
  return Fn.split(",", entries.map((entry) => (isListToken(entry) ? Fn.join(",", [entry]) : entry)).join(","));
}
