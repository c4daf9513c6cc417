import { Token } from "aws-cdk-lib";
import { IConstruct } from "constructs";

export function refuse(scope: IConstruct, message: string): never {
  throw new Error(`${scope.node.path}: ${message}`);
}

/** Whether a value is given, and is not one that only the deploy will know. */
export function isKnown<T>(value: T | undefined): value is T {
  return value !== undefined && !Token.isUnresolved(value);
}
