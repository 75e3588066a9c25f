// The player of every lab: a scene, the transport bar, live readouts and the actions at the playhead.
//
// A scene is a module in scenes/ that exports create(host, context), which may be async, and returns
//   update(shown)                  new data, a new theme or a new size; it may be async
//   draw(time, playing, visible)   once a frame; there is no need to paint unless visible
//   destroy()
// `shown` has flight, extra and theme. Its `earlier` is the ghost's flight, if there is one, with a `label`. Its `framed`
// lists the {flight, extra} that the axes should hold, the exact run first, so that they stand still during a drag.
// While it `isPreview`, a scene keeps its size: measuring would make the browser lay the page out in every frame.
// Its `actions` name what the page lets a visitor do. A scene offers nothing else.
// If `flight.scene.inAssignment`, it writes no figure from which a student could read a value that their ID drew.
// `context` has colours, plotly (the address for loadPlotly) and act(name, details).

import { setPlayhead, stage as shared } from "./clock.js";
import { createCurves } from "./curves.js";
import { clamp, element, icon, readTheme, reducedMotion, setText } from "./dom.js";
import { Flight } from "./flight.js";
import { showMetrics } from "./headline.js";
import { show } from "./numbers.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const HOLD_S = 1.2; // on the last frame, before playing again
const ANSWER_S = 5;

export function mount(host, context) {
  let content, before, preview, shown, theme, sceneLoading, scene, frame, lastFrame;
  let [time, held, playing, scrubbing, visible, revision, previews] = [0, 0, false, false, true, 0, 0];

  const loading = element("div", { className: "ql-loading", role: "status" }, "Loading the picture…");
  const stage = element("div", { className: "ql-scene", role: "group" }, loading);
  const words = element("div", { className: "ql-words", role: "status" });
  const play = element("button", { className: "ql-play", onclick: () => setPlaying(!playing) });
  const scrub = element("input", { type: "range", min: 0, step: "any", "aria-label": "Playhead" });
  const marks = element("div", { className: "ql-marks" });
  const clock = element("span", { className: "ql-time" });
  const speed = element(
    "select",
    { "aria-label": "Speed" },
    ...SPEEDS.map((one) => new Option(`${one}×`, one, one === 1, one === 1)),
  );
  const actions = element("div", { className: "ql-actions" });
  const readouts = element("div", { className: "ql-readouts" });
  const timeControls = [play, element("div", { className: "ql-track" }, scrub, marks), clock, speed];
  host.className = "ql-player";
  const [strip, curveBox] = ["ql-strip", "ql-curves"].map((className) => element("div", { className }));
  const badge = element("div", { className: "ql-badge", hidden: true });
  const curves = createCurves(curveBox, context);
  const transport = element("div", { className: "ql-transport" }, ...timeControls, actions, badge);
  host.append(stage, curveBox, transport, readouts, strip, words);
  // A preview is {held, runs, make}. It is made at most once a frame, however often the pointer moves.
  shared.preview = (next) => {
    if (!preview && !next?.make) return;
    preview = next && { ...preview, ...next, due: preview?.due || Boolean(next.make) };
    if (!next) present();
  };

  scrub.oninput = () => ([time, held] = [Number(scrub.value), 0]);
  scrub.onpointerdown = () => (scrubbing = true);
  scrub.onpointerup = scrub.onpointercancel = () => (scrubbing = false);
  const onScreen = new IntersectionObserver((entries) => (visible = entries.at(-1).isIntersecting));
  const resized = new ResizeObserver(() => scene && present());
  onScreen.observe(host);
  resized.observe(stage);
  document.addEventListener("keydown", onKey);
  setPlaying(!reducedMotion());

  function setPlaying(now) {
    playing = now;
    play.ariaLabel = play.title = playing ? "Pause" : "Play";
    play.replaceChildren(icon(playing ? "pause" : "play"));
  }

  function act(name, details = {}) {
    held = -ANSWER_S; // On the last frame, wait for the longer flight that the server will send.
    context.send({ name, time, ...details });
    setPlaying(true);
  }

  function onKey(event) {
    const typing = event.target.closest?.(
      "input:not([type=range], [type=checkbox], [type=radio], [readonly]), textarea",
    );
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = content?.actions.find(({ key }) => key && key.toLowerCase() === event.key?.toLowerCase());
    if (action && scene) act(action.name);
  }

  function tick(now) {
    frame = requestAnimationFrame(tick);
    const elapsed = clamp((now - (lastFrame ?? now)) / 1000, 0, 0.25);
    lastFrame = now;
    if (preview?.due) present();
    const { flight } = shown;
    const end = flight.duration || Infinity; // A run of one instant has no end: its scene idles on.
    if (playing && !scrubbing) {
      time += elapsed * Number(speed.value);
      held = time >= end ? held + elapsed : 0;
      if (held > HOLD_S) [time, held] = [0, 0];
    }
    time = Math.min(time, end);
    setPlayhead(time);
    scene.draw(time, playing && !scrubbing && !held, visible);
    if (visible) showTime(flight);
  }

  function showTime(flight) {
    scrub.value = time;
    curves.follow(time);
    setText(clock, `${time.toFixed(1)} s`);
    content.readouts.forEach(({ signal, ...form }, index) => {
      setText(readouts.children[index].lastChild, flight.signals[signal] ? show(flight.at(signal, time), form) : "");
    });
  }

  /** Show the exact run, or the preview over it. The ghost of a preview is the exact run, unless one is pinned. */
  function present(to = scene) {
    const made = preview?.make();
    const { shot, pinned } = content;
    const ghost = pinned ?? (made ? shot : before);
    const earlier =
      ghost &&
      Object.assign(new Flight(ghost.flight), { curves: ghost.curves, label: pinned ? content.pinned_as : "before" });
    const sound = preview?.runs.filter((run) => !run.bad).map((run) => run.shot) ?? [];
    const { flight, ...rest } = made?.shot ?? shot;
    shown = {
      ...rest,
      isPreview: Boolean(made),
      flight: new Flight(flight),
      earlier,
      actions: content.actions.map(({ name }) => name),
      framed: [shot, ...(pinned ? [pinned] : []), ...sound],
      theme,
    };
    Object.assign(shared, { flight: shown.flight, previewed: made?.values });
    badge.hidden = !made;
    if (made) {
      preview.due = false;
      setText(badge, made.label ? `Preview: the run at ${made.label}` : "≈ Preview. Let go for the exact run.");
      host.dataset.previews = ++previews; // for the benchmark to count
    }
    showMetrics(strip, content.metrics ?? [], made?.values);
    const { level = "", text = content.description } = shown.extra.verdict ?? {};
    setText(words, text);
    if (words.dataset.level !== level) words.dataset.level = level;
    curves.update(shown);
    return to?.update(shown);
  }

  function showControls(flight, previous) {
    stage.ariaLabel = content.description;
    host.classList.toggle("ql-instant", flight.duration === 0);
    scrub.max = flight.duration;
    for (const control of timeControls.slice(1)) control.hidden = flight.duration === 0;
    marks.replaceChildren(
      ...flight.events.map((event) => {
        const colour = context.colours[event.kind === "failure" ? "bad" : "wind"];
        return element("i", { style: `left: ${(100 * event.time) / flight.duration}%; border-top-color: ${colour}` });
      }),
    );
    readouts.replaceChildren(
      ...content.readouts.map(({ label }) => element("div", {}, element("span", {}, label), element("b"))),
    );
    if (JSON.stringify(previous?.actions) === JSON.stringify(content.actions)) return; // A new button would lose the focus.
    const buttons = content.actions
      .filter(({ label }) => label)
      .map(({ name, label, key, short }) => {
        const parts = [element("span", {}, label), key && element("kbd", {}, key)];
        const button = element("button", { onclick: () => act(name) }, ...parts);
        if (short) [button.dataset.short, button.ariaLabel] = [short, label];
        return button;
      });
    actions.replaceChildren(...buttons);
  }

  function restart() {
    [time, held] = [content.starts_at, 0];
    setPlaying(!reducedMotion());
    const { top, bottom } = stage.getBoundingClientRect();
    if (top < 40 || bottom > innerHeight) host.scrollIntoView({ behavior: reducedMotion() ? "auto" : "smooth" });
  }

  return {
    async update(next) {
      const previous = content;
      content = next;
      shared.content = next;
      if (previous?.run !== next.run) before = previous?.run === next.before ? previous?.shot : null;
      if (!next.before) before = null;
      if (!preview?.held && previous?.run !== next.run) preview = null;
      theme = readTheme(host);
      host.classList.toggle("ql-with-curves", next.shot.curves.length > 0);
      showControls(next.shot.flight, previous);
      if (previous && previous.take !== next.take) restart();
      sceneLoading ??= import(`./scenes/${next.scene}.js`).then((module) => module.create(stage, { ...context, act }));
      const loaded = await sceneLoading;
      await present(loaded);
      if (!host.isConnected) return;
      scene = loaded;
      loading.remove();
      frame ??= requestAnimationFrame(tick);
      // Counts the runs that have reached the screen, for tests and benchmarks to wait on.
      requestAnimationFrame(() => (host.dataset.revision = ++revision));
    },
    destroy() {
      cancelAnimationFrame(frame);
      document.removeEventListener("keydown", onKey);
      curves.destroy();
      showMetrics(strip, [], null);
      if (shared.content === content) Object.assign(shared, { flight: null, content: null, preview: null });
      onScreen.disconnect();
      resized.disconnect();
      sceneLoading?.then((loaded) => loaded.destroy());
    },
  };
}
