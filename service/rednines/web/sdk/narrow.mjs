// Prints the OpenAPI contract with narrower types, for generating the SDK's types. `npm pack` runs
// this.
//
// The contract allows any string as an error code or event type, so that generated clients accept
// new values. TypeScript checks nothing at run time, so its types can safely list only the known
// values, and catch misspellings.

import { readFileSync } from "node:fs";

/** Restricts a string schema that has `x-known-values` to those values. */
function closed(_, schema) {
  if (!schema?.["x-known-values"]) return schema;
  const { description, type, "x-known-values": known } = schema;
  return { description, anyOf: type.includes("null") ? [...known, { type: "null" }] : known };
}

/** Makes a schema for each event type, from the fields listed in the description of `type`. */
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
