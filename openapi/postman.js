// Writes the contract as a Postman collection: a folder that plays a whole game, and every request.
// Usage: node postman.js FILE

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import converter from "openapi-to-postmanv2";

// The functions below do not run here. Their source becomes the scripts of the requests.

function keepTheTokens() {
  const { game, host_token, seat_tokens } = pm.response.json();
  pm.collectionVariables.set("gameId", game.id);
  // Only its key deletes a tenant's game.
  pm.collectionVariables.set("owner", pm.variables.get("apiKey") || host_token);
  pm.collectionVariables.set("seatToken", seat_tokens[0].token);
  pm.collectionVariables.set("version", 0);
}

function chooseTheNextStep() {
  const game = pm.response.json();
  pm.collectionVariables.set("version", game.version);
  if (game.status !== "playing") {
    pm.execution.setNextRequest("Export the record");
  } else if (game.round.turn === game.you.seat) {
    const play = { cards: game.you.suggested, expected_version: game.version };
    pm.collectionVariables.set("play", JSON.stringify(play));
    pm.execution.setNextRequest("Play the suggested cards");
  } else {
    pm.execution.setNextRequest("Wait for a change");
  }
}

function checkTheResult() {
  const { game } = pm.response.json();
  pm.test("The game is finished and has a winner", () => {
    pm.expect(game.status).to.equal("finished");
    pm.expect(game.winners).to.not.be.empty;
  });
}

const GAME = [
  { name: "Create the game", operation: "createGame", token: "apiKey", then: keepTheTokens },
  {
    name: "Wait for a change",
    operation: "getGame",
    token: "seatToken",
    query: { after_version: "{{version}}" },
    then: chooseTheNextStep,
  },
  {
    name: "Play the suggested cards",
    operation: "submitPlay",
    token: "seatToken",
    body: "{{play}}",
    then: chooseTheNextStep,
  },
  { name: "Export the record", operation: "getRecord", token: "seatToken", then: checkTheResult },
  { name: "Delete the game", operation: "deleteGame", token: "owner" },
];

const contract = JSON.parse(readFileSync(new URL("openapi.json", import.meta.url), "utf8"));
const operations = Object.values(contract.paths).flatMap(Object.values);

async function convert() {
  const options = {
    folderStrategy: "Tags",
    parametersResolution: "Example",
    enableOptionalParameters: false,
  };
  const input = { type: "json", data: structuredClone(contract) };
  const converted = await promisify(converter.convertV2)(input, options);
  if (!converted.result) throw new Error(converted.reason);
  return converted.output[0].data;
}

/** A copy of the converted request of an operation, made into one step of the game. */
function step(items, { name, operation, token, query = {}, body, then }) {
  const { summary, responses } = operations.find((one) => one.operationId === operation);
  const request = structuredClone(items.find((item) => item.name === summary).request);
  request.auth = { type: "bearer", bearer: [{ key: "token", value: `{{${token}}}` }] };
  request.url.query = Object.entries(query).map(([key, value]) => ({ key, value }));
  if (body) request.body.raw = body;
  const status = Object.keys(responses)[0];
  const exec = [
    `pm.test("The status is ${status}", () => pm.response.to.have.status(${status}));`,
    `if (pm.response.code !== ${status}) pm.execution.setNextRequest(null);`,
    ...(then ? `else (${then})();`.split("\n") : []),
  ];
  return { name, request, event: [{ listen: "test", script: { type: "text/javascript", exec } }] };
}

const collection = await convert();
const items = collection.item.flatMap((folder) => folder.item);
for (const { request } of items) {
  // A round trip through JSON turns the converter's own classes into plain objects.
  Object.assign(request, JSON.parse(JSON.stringify(request)));
  for (const variable of request.url.variable ?? []) {
    if (variable.key === "game_id") variable.value = "{{gameId}}";
  }
  for (const header of request.header ?? []) {
    if (header.key === "Idempotency-Key") header.disabled = false;
  }
}
collection.item.unshift({
  name: "Play a game",
  description: "Run this folder. Set `apiKey` unless the service allows anonymous games.",
  item: GAME.map((one) => step(items, one)),
});
const variables = { baseUrl: "http://127.0.0.1:8000", apiKey: "", bearerToken: "", gameId: "" };
collection.variable = Object.entries(variables).map(([key, value]) => ({ key, value }));

const [file] = process.argv.slice(2);
mkdirSync(dirname(file), { recursive: true });
writeFileSync(file, `${JSON.stringify(collection, null, 2)}\n`);
