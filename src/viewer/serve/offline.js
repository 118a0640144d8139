// Says why the page has no session and what to do, for as long as that lasts.

import { byId } from "./panels.js";

const LOST = "The connection to the server was lost.";
const UNREACHABLE =
  "The server has stopped or is out of reach. If you start it again, open the new address that it prints.";
const PATIENCE_MS = 5000;

// Null if the server would give a new session.
async function refusal() {
  try {
    const response = await fetch("seat", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
    return response.ok ? null : await response.text();
  } catch {
    return UNREACHABLE;
  }
}

export function goOffline(advice) {
  byId("advice").textContent = advice;
  byId("offline").hidden = false;
  byId("side").inert = byId("timeline").inert = true;
}

export async function explainClosing() {
  goOffline((await refusal()) ?? LOST);
}

// A reload that the server refuses would replace the picture and the advice with an error page.
byId("retry").addEventListener("click", async () => {
  const advice = await refusal();
  if (advice === null) location.reload();
  else goOffline(advice);
});
