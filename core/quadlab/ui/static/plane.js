// The base of every 2-D scene: Plotly traces that stand still, under Plotly traces that move.
//
//   export const create = planeScene(({ flight, earlier, extra, theme, colours, width, height, act }) => ({
//     layout: { xaxis: { range: [-3, 3] }, yaxis: { range: [0, 4], scaleanchor: "x" } },
//     still: [line([-3, 3], [2, 2], colours.target, { dash: "dash" })],
//     moving: (time) => [dots([flight.at("x", time)], [flight.at("z", time)], colours.actual, 12)],
//     click: ({ x, y }) => act("target", { x, y }),
//   }));
//
// The function is called again for each new run, theme or size.
//   layout   Plotly's. Give every axis a range, and a domain if there are several. Where a y axis has a scaleanchor,
//            one of the two ranges is widened until a unit is equally long on both.
//   still    Drawn once a run, with the axes and the legend. Only named traces are in the legend. During a drag they
//            are slid as the moving ones are, while the layout stays the same.
//   moving   Scatter traces: lines, patches, dots or words. A frame is cheap while only x, y and text change. A new
//            style, or a new number of traces, dots or words, costs a redraw; so hide things with null coordinates.
//            They are not in the legend: name a `key` in `still`. The second argument is the layout, with its final ranges.
//   click    Optional. Gets a click anywhere between the first pair of axes, in their units.
// A scene that stacks several panels on a phone asks for more height there: planeScene(…, { tall: true }).
// Nothing is painted while the player is paused or off screen.

import { saveButtons } from "./chart.js";
import { element } from "./dom.js";
import { loadPlotly, themed } from "./plotly.js";
import { slider } from "./slide.js";

const MARGIN = { l: 46, r: 12, t: 34, b: 40 };
const CONFIG = { staticPlot: true };
const AXIS = /^[xy]axis\d*$/;

export function planeScene(describe, { tall = false } = {}) {
  return async function create(host, { colours, plotly, act }) {
    const Plotly = await loadPlotly(plotly);
    // Two graphs, because Plotly works through every trace and tick of a graph to move any one of them.
    const [back, front] = [0, 1].map(() => host.appendChild(element("div", { className: "ql-layer" })));
    const [showStill, show] = [back, front].map((graph) => slider(Plotly, graph, CONFIG));
    let scene, area, frontLayout, painted, still, theme, size;
    let now = 0;
    const whole = () => [...still, ...(scene.moving?.(now, area) ?? []).map((one) => ({ ...one, showlegend: false }))];
    host.append(saveButtons(() => ({ Plotly, data: whole(), layout: area, theme })));

    host.classList.add("ql-plane");
    host.classList.toggle("ql-tall", tall);
    host.onclick = (event) => {
      const { left, top } = host.getBoundingClientRect();
      const point = scene?.click && pointAt(area, event.clientX - left, event.clientY - top);
      if (point) scene.click(point);
    };

    function paint() {
      painted = now;
      show(scene.moving?.(now, area) ?? [], frontLayout);
    }

    return {
      update(shown) {
        if (!shown.isPreview) size = { width: host.clientWidth, height: host.clientHeight };
        if (!size?.width) return;
        scene = describe({ ...shown, ...size, colours, act });
        area = themed(
          { ...scene.layout, ...size, margin: { ...MARGIN, ...scene.layout.margin, autoexpand: false } },
          shown.theme,
        );
        equalise(area);
        frontLayout = bare(area);
        host.style.cursor = scene.click ? "crosshair" : "";
        theme = shown.theme;
        area.showlegend = true;
        still = (scene.still ?? []).map((trace) => ({ showlegend: Boolean(trace.name), ...trace }));
        showStill(still, area);
        paint();
      },
      draw(time, _playing, visible) {
        now = time;
        if (visible && scene && painted !== now) paint();
      },
      destroy: () => [back, front].forEach((graph) => Plotly.purge(graph)),
    };
  };
}

/** An axis's length in pixels. */
function lengthOf(layout, name) {
  const { width, height, margin } = layout;
  const [from, to] = layout[name].domain ?? [0, 1];
  return (to - from) * (name[0] === "x" ? width - margin.l - margin.r : height - margin.t - margin.b);
}

function equalise(layout) {
  for (const name of Object.keys(layout).filter((key) => layout[key]?.scaleanchor)) {
    const pair = [name, layout[name].scaleanchor.replace("x", "xaxis")];
    const perPixel = (one) => (layout[one].range[1] - layout[one].range[0]) / lengthOf(layout, one);
    const coarser = Math.max(...pair.map(perPixel));
    for (const one of pair) {
      const [middle, half] = [(layout[one].range[0] + layout[one].range[1]) / 2, (coarser * lengthOf(layout, one)) / 2];
      layout[one].range = [middle - half, middle + half];
    }
    delete layout[name].scaleanchor;
  }
}

/** The same axes, with nothing of them drawn. */
function bare(layout) {
  const { width, height, margin, font, paper_bgcolor, plot_bgcolor } = layout;
  const axes = Object.entries(layout)
    .filter(([name]) => AXIS.test(name))
    .map(([name, { range, domain, anchor, type = "linear" }]) => [
      name,
      { range, domain, anchor, type, visible: false },
    ]);
  return {
    width,
    height,
    margin,
    font,
    paper_bgcolor,
    plot_bgcolor,
    showlegend: false,
    hovermode: false,
    ...Object.fromEntries(axes),
  };
}

function pointAt(layout, left, top) {
  const { width, height, margin } = layout;
  const along = ({ range: [low, high], domain: [from, to] = [0, 1] }, share) =>
    share < from || share > to ? NaN : low + ((high - low) * (share - from)) / (to - from);
  const x = along(layout.xaxis, (left - margin.l) / (width - margin.l - margin.r));
  const y = along(layout.yaxis, (height - margin.b - top) / (height - margin.t - margin.b));
  return Number.isNaN(x + y) ? null : { x, y };
}

// Traces. `more` is anything else that Plotly takes, such as name, xaxis or opacity.

export const line = (x, y, color, { width = 2, dash = "solid", ...more } = {}) => ({
  mode: "lines",
  x,
  y,
  line: { color, width, dash },
  ...more,
});

/** A closed, filled outline. */
export const patch = (x, y, fillcolor, { color = fillcolor, width = 0, ...more } = {}) =>
  line(x, y, color, { width, fill: "toself", fillcolor, ...more });

export const dots = (x, y, color, size, { marker, ...more } = {}) => ({
  mode: "markers",
  x,
  y,
  marker: { color, size, ...marker },
  ...more,
});

export function words(x, y, text, color, { size = 13, weight = 400, ...more } = {}) {
  // Once a point's text has been empty, Plotly never shows it again.
  const shown = Array.isArray(text) ? text.map((one) => (one === "" ? " " : one)) : text || " ";
  return { mode: "text", x, y, text: shown, textfont: { color, size, weight }, ...more };
}

/** A trace that only stands in the legend. */
export const key = (name, trace) => ({ ...trace, x: [null], y: [null], name });

// Geometry. A stroke is a list of [x, y] points.

/** Strokes as the [x, y] of one trace, with gaps between them: `line(...joined(strokes), colour)`. */
export const joined = (strokes) =>
  [0, 1].map((axis) => strokes.flatMap((stroke) => [...stroke.map((point) => point[axis]), null]));

/** A stroke turned anticlockwise by an angle (rad) about the origin, then moved to (x, y). */
export function placed(stroke, x, y, angle = 0) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return stroke.map(([u, v]) => [x + u * cos - v * sin, y + u * sin + v * cos]);
}

export const box = (left, bottom, right, top) => [
  [left, bottom],
  [right, bottom],
  [right, top],
  [left, top],
  [left, bottom],
];

/** An ellipse, or the part of it between two angles (rad). */
export function arc(x, y, across, up = across, from = 0, to = 2 * Math.PI) {
  return Array.from({ length: 41 }, (_, i) => from + ((to - from) * i) / 40).map((angle) => [
    x + across * Math.cos(angle),
    y + up * Math.sin(angle),
  ]);
}

/** The outline of an arrow from (x, y) along (dx, dy), for `patch` on equal axes. `head` is the length of its tip. */
export function arrow(x, y, dx, dy, head) {
  const length = Math.hypot(dx, dy);
  const tip = Math.min(head, length);
  const half = [
    [0, 0.15 * tip],
    [length - tip, 0.15 * tip],
    [length - tip, 0.5 * tip],
  ];
  return placed([...half, [length, 0], ...half.map(([u, v]) => [u, -v]).reverse()], x, y, Math.atan2(dy, dx));
}

/** The [x, y] of two signals over the last `seconds` up to a time, ending exactly there. */
export function trail(flight, xName, yName, time, seconds = Infinity) {
  const [from, to] = [flight.index(Math.max(0, time - seconds)), flight.index(time) + 1];
  return [xName, yName].map((name) => [...flight.signals[name].subarray(from, to), flight.at(name, time)]);
}

/** An annotation: the title of a panel, above its top left corner. `axes` is the number of its pair of axes. */
export function heading(text, axes = "") {
  const place = { xref: `x${axes} domain`, yref: `y${axes} domain`, x: 0, y: 1, xanchor: "left", yanchor: "bottom" };
  return { text, ...place, showarrow: false, font: { size: 14, weight: 600 } };
}
