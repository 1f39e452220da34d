// Verifies an agent's card with @a2a-js/sdk 1.x. The arguments are its URL and its key set.

import assert from "node:assert/strict";
import { AgentCard, verifyAgentCardSignature } from "a2a-1.0";
import { DefaultAgentCardResolver } from "a2a-1.0/client";

const [, , url, jwks] = process.argv;
/** @type {{ keys: { kid: string }[] }} */
const { keys } = JSON.parse(jwks);
const verify = verifyAgentCardSignature(
  async (kid) => keys.find((key) => key.kid === kid) ?? assert.fail(`no key is named ${kid}`),
);
// The SDK prints each signature that it passes over.
console.debug = () => {};

// Given the card as the resolver parsed it, the verifier would drop its security schemes.
const resolved = await new DefaultAgentCardResolver().resolve(url);
const card = /** @type {AgentCard} */ (AgentCard.toJSON(resolved));
await verify(card);
await assert.rejects(verify({ ...card, name: "Another" }), /No valid signatures/);
