// Joins the page to its session: shows what the server sends, and sends what the user does.
// message.rs describes the messages.

import { keep, resume } from "./bookmark.js";
import { listen } from "./input.js";
import { explainClosing, goOffline } from "./offline.js";
import { byId, setUp, show } from "./panels.js";

const canvas = byId("picture");
const context = canvas.getContext("2d", { alpha: false });
const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
socket.binaryType = "arraybuffer";

let command = "";
// Frames decode side by side, but are shown in order.
let showing = Promise.resolve();

// JSON has only null for a number that is not finite, and the server hangs up on that.
const isSendable = (message) =>
  Object.values(message).flat().every((value) => typeof value !== "number" || Number.isFinite(value));

function send(message) {
  if (socket.readyState === WebSocket.OPEN && isSendable(message)) {
    socket.send(typeof message === "string" ? message : JSON.stringify(message));
  }
}

// Returns whether the command has reached the clipboard.
async function copyCommand() {
  try {
    await navigator.clipboard.writeText(command);
    return true;
  } catch {
    // Browsers keep the clipboard from a page that is neither on localhost nor on HTTPS.
    prompt("Copy the render command:", command);
    return false;
  }
}

function decode({ lengths }, bytes) {
  let end = 0;
  return Promise.all(lengths.map((length) => createImageBitmap(new Blob([bytes.subarray(end, (end += length))]))));
}

async function paint({ size: [width, height] }, decoding) {
  const strips = await decoding;
  // A hidden tab waits here, so the server draws nothing for it.
  await new Promise(requestAnimationFrame);
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
  let top = 0;
  for (const strip of strips) {
    context.drawImage(strip, 0, top);
    top += strip.height;
    strip.close();
  }
  send("shown");
}

function update({ status, frame }, bytes) {
  keep(status);
  const decoding = frame && decode(frame, bytes);
  showing = showing
    .then(async () => {
      if (frame) await paint(frame, decoding);
      command = status.command;
      show(status);
    })
    .catch((error) => goOffline(`A frame could not be shown: ${error}.`));
}

function download(bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
  Object.assign(document.createElement("a"), { href, download: "shellvox.png" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

socket.addEventListener("message", ({ data }) => {
  const length = new DataView(data).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
  const bytes = new Uint8Array(data, 4 + length);
  if (header.is === "hello") {
    setUp(header, send);
    resume(header, send);
    listen(canvas, header, send, copyCommand);
  } else if (header.is === "update") {
    update(header, bytes);
  } else {
    download(bytes);
  }
});

socket.addEventListener("close", explainClosing);
