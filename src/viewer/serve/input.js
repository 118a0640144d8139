// Turns the picture's size, the keys and the buttons into the actions of action.rs.

import { listenToPointer } from "./pointer.js";

// What works a button, a tick box, a list or a slider.
const CONTROL_KEYS = /^(Space|Enter|Arrow.*|Home|End)$/;

function listenToSize(canvas, send) {
  const observer = new ResizeObserver(([{ contentRect, devicePixelContentBoxSize }]) => {
    const scaled = [contentRect.width, contentRect.height].map((side) => Math.round(side * devicePixelRatio));
    const exact = devicePixelContentBoxSize?.[0];
    send({ do: "resize", size: exact ? [exact.inlineSize, exact.blockSize] : scaled });
  });
  const knowsDevicePixels = "devicePixelContentBoxSize" in ResizeObserverEntry.prototype;
  observer.observe(canvas, { box: knowsDevicePixels ? "device-pixel-content-box" : "content-box" });
}

function keyName({ key, code }) {
  // Some layouts have digits only with Shift.
  if (code.startsWith("Digit")) return code.slice(-1);
  if (key === " ") return "Space";
  return key.length === 1 ? key.toUpperCase() : key;
}

function listenToKeys({ keys, field_keys }, press) {
  // A control keeps its keys if Tab has reached it. After a click they are still the picture's.
  let hasTabbed = false;
  const keeps = (control, name) =>
    control.type === "number"
      ? field_keys.includes(name)
      : hasTabbed && control !== document.body && CONTROL_KEYS.test(name);
  addEventListener("pointerdown", () => (hasTabbed = false));
  addEventListener("keydown", (event) => {
    const name = keyName(event);
    hasTabbed ||= name === "Tab";
    if (event.ctrlKey || event.metaKey || event.altKey || !keys.includes(name) || keeps(event.target, name)) return;
    event.preventDefault();
    if (!hasTabbed || event.target.type === "number") event.target.blur();
    if (!event.repeat || name.startsWith("Arrow")) press(name);
  });
}

function listenToControls(hello, send, copyCommand) {
  const press = async (name) => {
    if (name !== hello.copy_key || (await copyCommand())) send({ do: "key", name });
  };
  listenToKeys(hello, press);
  addEventListener("click", ({ target }) => {
    const key = target.closest("[data-key]")?.dataset.key;
    if (key) press(key);
    if (target.id === "close") send({ do: "inspect", at: null });
  });
}

export function listen(canvas, hello, send, copyCommand) {
  listenToSize(canvas, send);
  listenToPointer(canvas, send);
  listenToControls(hello, send, copyCommand);
}
