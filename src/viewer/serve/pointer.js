// Turns the mouse, the trackpad and the fingers into the actions of action.rs.

// Scrolling by this many pixels magnifies e times. A pinch on a trackpad arrives as a much shorter scroll.
const SCROLL_A_FOLD = 400;
const PINCH_A_FOLD = 100;
const PIXELS_A_LINE = 30;
// A press that moves less than this is a click.
const CLICK_PIXELS = 4;

const pointOf = (event) => [event.clientX, event.clientY];
const between = (from, to) => [to[0] - from[0], to[1] - from[1]];
const middle = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
const distance = (a, b) => Math.hypot(...between(a, b));

function placeIn(canvas, [x, y]) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const half = 0.5 / devicePixelRatio;
  return [(x + half - left) / width, (y + half - top) / height];
}

// Returns where each pointer that is down was last seen.
function listenToPresses(canvas, send) {
  const pointers = new Map();
  let button = 0;
  let isClick = false;
  const drag = (action, from, to) =>
    send({ do: action, by: between(from, to).map((pixels) => pixels / canvas.clientHeight) });

  canvas.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    document.activeElement?.blur();
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    button = event.button;
    isClick = pointers.size === 1;
  });
  canvas.addEventListener("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    const to = pointOf(event);
    if (!from || (isClick && distance(from, to) < CLICK_PIXELS)) return;
    isClick = false;
    pointers.set(event.pointerId, to);
    const other = [...pointers.values()].find((point) => point !== to);
    if (other) {
      drag("pan", middle(from, other), middle(to, other));
      send({ do: "zoom", at: placeIn(canvas, middle(to, other)), by: distance(to, other) / distance(from, other) });
    } else {
      drag(button === 0 && !event.shiftKey ? "orbit" : "pan", from, to);
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.has(event.pointerId) && isClick && button === 0) {
      send({ do: "inspect", at: placeIn(canvas, pointOf(event)) });
    }
  });
  canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  return pointers;
}

export function listenToPointer(canvas, send) {
  const pointers = listenToPresses(canvas, send);
  const zoom = (event, by) => {
    event.preventDefault();
    send({ do: "zoom", at: placeIn(canvas, pointOf(event)), by });
  };
  // A card over the picture may scroll, but a pinch on it is meant for the picture.
  const area = canvas.parentElement;
  const onWheel = (event) => {
    if (event.target !== canvas && !event.ctrlKey) return;
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE);
    zoom(event, Math.exp(Math.min(-pixels / (event.ctrlKey ? PINCH_A_FOLD : SCROLL_A_FOLD), 2)));
  };
  area.addEventListener("wheel", onWheel, { passive: false });
  // Safari has its own events for a pinch. On a touch screen they repeat what the fingers have said.
  let scale = 1;
  area.addEventListener("gesturestart", () => (scale = 1));
  area.addEventListener("gesturechange", (event) => {
    if (pointers.size < 2) zoom(event, event.scale / scale);
    scale = event.scale;
  });
}
