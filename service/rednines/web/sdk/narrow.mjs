// Prints the contract as the SDK's types should read it. `npm pack` runs this.
//
// The contract leaves codes and event types open, so that a generated client survives a new one.
// TypeScript checks nothing at run time, so it can have today's values, and catch a misspelt one.

import { readFileSync } from "node:fs";

/** A text that has `x-known-values` becomes one of them. */
function closed(_, schema) {
  if (!schema?.["x-known-values"]) return schema;
  const { description, type, "x-known-values": known } = schema;
  return { description, anyOf: type.includes("null") ? [...known, { type: "null" }] : known };
}

/** One schema for each type of event. The description of `type` lists their facts. */
function eventsByType({ GameEvent, KnownEventType }) {
  const { seq, at, by, key_name, ...fields } = GameEvent.properties;
  const oneOf = KnownEventType.enum.map((type) => {
    const line = fields.type.description.split("\n").find((one) => one.startsWith(`- \`${type}\``));
    if (!line) throw new Error(`The contract does not list the facts of ${type}.`);
    const facts = line.match(/\w+/g).slice(1);
    const own = Object.fromEntries(facts.map((name) => [name, GameEvent.properties[name]]));
    const properties = { seq, type: { const: type }, at, by, key_name, ...own };
    return { type: "object", properties, required: [...GameEvent.required, ...facts] };
  });
  return { description: GameEvent.description, oneOf };
}

const contract = JSON.parse(readFileSync(process.argv[2], "utf8"), closed);
const { schemas } = contract.components;
schemas.GameEvent = eventsByType(schemas);
console.log(JSON.stringify(contract));
