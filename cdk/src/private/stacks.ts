import { Stack } from "aws-cdk-lib";
import { IConstruct } from "constructs";

/** The stack that is deployed: a nested one goes with its parent. */
export function outermostStack(construct: IConstruct): Stack {
  const stack = Stack.of(construct);
  return stack.nestedStackParent ? outermostStack(stack.nestedStackParent) : stack;
}
