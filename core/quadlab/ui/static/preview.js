// Makes the picture follow a slider while it is dragged.
//
// When a slider is pointed at, this asks the server for runs along it (ui/previews.py). During a drag it blends them,
// and sends nothing. The exact run replaces the preview after the release.

import { previewAt } from "./blend.js";
import { stage } from "./clock.js";
import { clamp, isIdle } from "./dom.js";

const SLIDER = ":is(.st-key-ql-stage, .st-key-ql-teaser) [data-testid=stSlider]";
const HOVER_MS = 80;
const KEYS_REST_MS = 300;
const QUIET_MS = 400; // after a change, which the server may not have begun on yet
const RETRY_MS = 1500;
const MOST_TRIES = 3;
const GIVE_UP_MS = 2500; // of an idle server after a release, with no new run
const SETS_KEPT = 6;
const STEP_KEYS = /^(Arrow|Page|Home|End)/;

// These outlive the component, which Streamlit mounts again whenever its place on the page changes.
const sets = new Map();
let send, wanted, drag, askTimer, endTimer;
let changedAt = -Infinity;

/** The one-thumbed slider around an element. */
function sliderOf(target) {
  const root = target?.closest?.(SLIDER);
  const inputs = root?.querySelectorAll("input[type=range]");
  if (inputs?.length !== 1 || inputs[0].disabled) return null;
  const name = root.closest("[data-testid=stElementContainer]").className.match(/st-key-(\S+)/)?.[1];
  return { name, input: inputs[0], track: root.querySelector("[role=group] > [data-orientation]") };
}

const shareOf = ({ input: { min, max, value } }) => (value - min) / (max - min);

/** A set holds for as long as the other settings, the slider's ends and what the stage shows stay as they are. */
function keyOf({ name, input }) {
  const { settings, metrics, shot, scene } = stage.content;
  const others = Object.entries(settings).filter(([one]) => one !== name);
  const view = [scene, metrics.map((one) => one.name), shot.curves.map((curve) => curve.layout.title.text)];
  const text = JSON.stringify([others, view, input.min, input.max, Object.keys(shot.flight.signals)]);
  return `${name}:${text.length}:${[...text].reduce((sum, one) => (Math.imul(sum, 31) + one.codePointAt(0)) | 0, 0)}`;
}

function want(slider, delay) {
  if (slider?.input === wanted?.input && delay) return;
  wanted = slider;
  clearTimeout(askTimer);
  if (slider) askTimer = setTimeout(ask, delay);
}

/** Asks only an idle server, so that a request never holds up an exact run. */
function ask() {
  if (!wanted?.input.isConnected || !stage.content?.settings) return;
  const key = keyOf(wanted);
  if (!sets.has(key)) sets.set(key, { runs: [], tries: 0, askedAt: -Infinity });
  if (sets.size > SETS_KEPT) sets.delete(sets.keys().next().value);
  const [set, now] = [sets.get(key), performance.now()];
  const isDue = !set.done && set.tries < MOST_TRIES && now - set.askedAt > RETRY_MS;
  if (isDue && isIdle() && now - changedAt > QUIET_MS) {
    Object.assign(set, { tries: set.tries + 1, askedAt: now });
    send({ name: wanted.name, key });
  }
  askTimer = setTimeout(ask, set.done ? 300 : 50); // The key changes when another setting does.
}

function receive({ key, runs, stops, blends, done }) {
  const set = sets.get(key);
  if (!set) return;
  const known = new Map([...set.runs, ...runs].map((run) => [run.place, run]));
  Object.assign(set, { stops, blends, runs: [...known.values()].sort((a, b) => a.place - b.place) });
  set.done ||= done;
  document.body.dataset.previews = `${key.split(":")[0]} ${set.done ? "ready" : "coming"}`; // for tests to wait on
  if (drag?.held) follow(drag.share);
}

function begin(slider, more) {
  clearTimeout(endTimer);
  if (stage.content?.settings) drag = { slider, start: shareOf(slider), share: shareOf(slider), held: true, ...more };
  want(slider, 0);
}

function follow(share) {
  drag.share = share;
  const set = sets.get(keyOf(drag.slider));
  if (!set?.runs.length) return;
  const [place, start] = [share, drag.start].map((one) => Math.round(one * (set.stops - 1)));
  if (place === drag.place && set.runs === drag.runs) return;
  if (place === start && drag.place === undefined) return; // It is pressed, but has not moved.
  Object.assign(drag, { place, runs: set.runs });
  const { metrics } = stage.content;
  stage.preview({ held: true, runs: set.runs, make: () => previewAt(set, place, metrics) });
}

/** The preview stays until the exact run comes. None does if the thumb is back where it began, or is refused. */
function release() {
  if (!drag?.held) return;
  const { slider, start } = drag;
  drag.held = false;
  stage.preview?.({ held: false });
  let idleSince = performance.now();
  const check = () => {
    if (!isIdle()) idleSince = performance.now();
    if (shareOf(slider) === start || performance.now() - idleSince > GIVE_UP_MS) stage.preview?.(null);
    else endTimer = setTimeout(check, 100);
  };
  endTimer = setTimeout(check, 30);
}

const pointerShare = ({ left, width }, { clientX }) => (clientX - left) / width;

const LISTENERS = {
  pointerover: ({ target, buttons }) => buttons || want(sliderOf(target), HOVER_MS),
  focusin: ({ target }) => sliderOf(target) && want(sliderOf(target), HOVER_MS),
  pointerdown(event) {
    const slider = sliderOf(event.target);
    if (!slider?.track.contains(event.target) || event.button) return;
    const isOnThumb = slider.input.closest("[data-rac]").contains(event.target);
    const box = slider.track.getBoundingClientRect();
    begin(slider, { box, offset: isOnThumb ? shareOf(slider) - pointerShare(box, event) : 0 });
    LISTENERS.pointermove(event);
  },
  // The pointer's place is a frame or two ahead of the slider's own value.
  pointermove(event) {
    if (drag?.held && drag.box) follow(clamp(pointerShare(drag.box, event) + drag.offset, 0, 1));
  },
  pointerup() {
    changedAt = performance.now();
    release();
  },
  pointercancel: release,
  keydown({ target, key }) {
    changedAt = performance.now();
    const slider = STEP_KEYS.test(key) && sliderOf(target);
    if (!slider) return;
    if (!drag?.held) begin(slider);
    if (!drag) return;
    requestAnimationFrame(() => drag.held && follow(shareOf(slider)));
    clearTimeout(endTimer);
    endTimer = setTimeout(release, KEYS_REST_MS);
  },
};
for (const [type, listener] of Object.entries(LISTENERS)) document.addEventListener(type, listener, true);

/** One component asks, and others that have `runs` answer. */
export function mount(_host, context) {
  return {
    update(content) {
      if (content.runs) receive(content);
      else send = context.send;
    },
    destroy() {},
  };
}
