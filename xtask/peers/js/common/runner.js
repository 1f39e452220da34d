// Runs a client's checks, printing one line for each.

import { setTimeout as sleep } from "node:timers/promises";
import { checks } from "./checks.js";

/** @import { Peer } from "./peer.js" */

const [, , urlArgument, binding = "JSONRPC"] = process.argv;
if (!urlArgument || binding !== "JSONRPC") throw new Error("usage: client.js URL [JSONRPC]");

export const url = urlArgument;

async function timeLimit() {
  await sleep(15_000);
  throw new Error("timed out");
}

/**
 * Runs every check, then exits, with an error if any failed.
 * @param {Peer} peer
 */
export async function run(peer) {
  let failed = false;
  for (const [name, check] of Object.entries(checks(peer))) {
    try {
      await Promise.race([check(), timeLimit()]);
      console.log(`ok     ${name}`);
    } catch (error) {
      failed = true;
      console.log(`FAILED ${name}`);
      console.error(error);
    }
  }
  process.exit(failed ? 1 : 0);
}
