// Turns the mouse, the trackpad, the keys and the controls into the actions of action.rs.

import { byId } from "./panels.js";

// Scrolling by this many pixels magnifies e times. A pinch arrives as a much shorter scroll.
const SCROLL_A_FOLD = 400;
const PINCH_A_FOLD = 100;
const PIXELS_A_LINE = 30;
// A press that moves less than this is a click.
const CLICK_PIXELS = 4;

function listenToSize(canvas, send) {
  const observer = new ResizeObserver(([{ contentRect, devicePixelContentBoxSize }]) => {
    const scaled = [contentRect.width, contentRect.height].map((side) => Math.round(side * devicePixelRatio));
    const exact = devicePixelContentBoxSize?.[0];
    send({ do: "resize", size: exact ? [exact.inlineSize, exact.blockSize] : scaled });
  });
  const knowsDevicePixels = "devicePixelContentBoxSize" in ResizeObserverEntry.prototype;
  observer.observe(canvas, { box: knowsDevicePixels ? "device-pixel-content-box" : "content-box" });
}

function listenToPointer(canvas, send) {
  const place = (event) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const half = 0.5 / devicePixelRatio;
    return [(event.clientX + half - left) / width, (event.clientY + half - top) / height];
  };
  let press = null;

  canvas.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    document.activeElement?.blur();
    canvas.setPointerCapture(event.pointerId);
    press = { last: event, button: event.button, drags: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (press?.last.pointerId !== event.pointerId) return;
    const moved = [event.clientX - press.last.clientX, event.clientY - press.last.clientY];
    press.drags ||= Math.hypot(...moved) >= CLICK_PIXELS;
    if (!press.drags) return;
    press.last = event;
    const orbits = press.button === 0 && !event.shiftKey;
    send({ do: orbits ? "orbit" : "pan", by: moved.map((pixels) => pixels / canvas.clientHeight) });
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press?.button === 0 && !press.drags) send({ do: "inspect", at: place(event) });
  });
  canvas.addEventListener("lostpointercapture", () => (press = null));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  const zoom = (event, by) => {
    event.preventDefault();
    send({ do: "zoom", at: place(event), by });
  };
  const onWheel = (event) => {
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE);
    zoom(event, Math.exp(Math.min(-pixels / (event.ctrlKey ? PINCH_A_FOLD : SCROLL_A_FOLD), 2)));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
  // Safari has its own events for a pinch.
  let scale = 1;
  canvas.addEventListener("gesturestart", () => (scale = 1));
  canvas.addEventListener("gesturechange", (event) => {
    zoom(event, event.scale / scale);
    scale = event.scale;
  });
}

function keyName({ key, code }) {
  // Some layouts have digits only with Shift.
  if (code.startsWith("Digit")) return code.slice(-1);
  if (key === " ") return "Space";
  return key.length === 1 ? key.toUpperCase() : key;
}

const takesKeys = (control) => ["number", "select-one"].includes(control?.type);

function listenToControls({ keys, copy_key }, send, copyCommand) {
  const press = (name) => (name === copy_key ? copyCommand() : send({ do: "key", name }));
  addEventListener("keydown", (event) => {
    const name = keyName(event);
    // A control that Tab has reached keeps the keys that work it.
    const isTaken = takesKeys(event.target) || (event.target !== document.body && /^(Space|Enter)$/.test(name));
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !keys.includes(name)) return;
    event.preventDefault();
    if (!event.repeat || name.startsWith("Arrow")) press(name);
  });
  addEventListener("click", ({ target, detail }) => {
    if (target.dataset?.key) press(target.dataset.key);
    if (target.id === "close") send({ do: "inspect", at: null });
    if (detail > 0 && !takesKeys(document.activeElement)) document.activeElement?.blur();
  });
}

function listenToFields(send) {
  const onNumber = (id, type, action) =>
    byId(id).addEventListener(type, ({ target }) => {
      if (Number.isFinite(target.valueAsNumber)) send(action(target.valueAsNumber));
      if (type === "change") target.blur();
    });
  onNumber("scrub", "input", (frame) => ({ do: "seek", frame }));
  onNumber("frame", "change", (frame) => ({ do: "seek", frame }));
  onNumber("rate", "change", (fps) => ({ do: "rate", fps }));
}

export function listen(canvas, hello, send, copyCommand) {
  listenToSize(canvas, send);
  listenToPointer(canvas, send);
  listenToControls(hello, send, copyCommand);
  listenToFields(send);
}
