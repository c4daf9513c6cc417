import * as yaml from "js-yaml";

// A template, and a document that holds one, has tags such as !Ref.
const construct = (data: unknown, tag?: string) => ({ [tag === "!Ref" ? "Ref" : `Fn::${tag?.slice(1)}`]: data });
const KINDS = ["scalar", "sequence", "mapping"] as const;
const ANY_TAG = KINDS.map((kind) => new yaml.Type("!", { kind, multi: true, construct }));
const SCHEMA = yaml.DEFAULT_SCHEMA.extend(ANY_TAG);

/** Lets a key repeat: whether that will do is for SSM to say. */
export function parseYaml(text: string): unknown {
  return yaml.load(text, { schema: SCHEMA, json: true });
}
