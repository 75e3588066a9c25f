// Lab 5: the map with every estimate, a close-up that follows the craft, and each estimate's error now.

import { clamp, faint } from "../dom.js";
import { arc, box, dots, heading, joined, key, line, patch, placed, planeScene, trail, words } from "../plane.js";

const FIXES_SHOWN = 40;
const TRAIL_S = 14;
const MAP = { x: 25, y: 14 }; // m from the middle, at least
const CRAFT = [
  [-1, -1],
  [1, 1],
  [0, 0],
  [-1, 1],
  [1, -1],
];

export const create = planeScene(
  (shown) => {
    const { colours, theme, width } = shown;
    const narrow = width < 560;
    const look = { truth: theme.text, gps: colours.second, dead_reckoning: colours.third, fused: colours.actual };
    // Wide enough for most fixes, and for the ellipse once it has settled.
    const { signals } = shown.framed[0].flight;
    const typical = (name) => signals[name].toSorted()[Math.floor(0.7 * signals[name].length)];
    const near = 1.5 * Math.max(typical("gps_error"), typical("two_sigma"), typical("fused_error"), 1);
    const view = { ...shown, narrow, look, near };
    const panels = [map(view), closeUp(view), errors(view)];
    return {
      layout: Object.assign(
        {
          margin: { l: narrow ? 32 : 46, r: 12, t: narrow ? 46 : 34, b: narrow ? 12 : 40 },
          annotations: panels.flatMap(({ title }) => title ?? []),
          legend: { font: { size: narrow ? 11 : 13 } },
        },
        ...panels.map(({ axes }) => axes),
      ),
      still: panels.flatMap(({ still }) => still),
      moving: (time, layout) => panels.flatMap(({ moving }) => moving(time, layout)),
    };
  },
  { tall: true },
);

/** Every track and mark at a time, on one pair of axes. `origin` is the point at their zero; `size` is the craft's, m. */
function estimates({ flight, earlier, look, theme }, time, { origin: [x0, y0], size, dot, on }) {
  const { fixes, resets } = flight.scene;
  const moved = ([x, y]) => [x.map((one) => one - x0), y.map((one) => one - y0)];
  const path = (run, name, seconds) => moved(trail(run, `${name}x`, `${name}y`, time, seconds));
  const here = (name) => [flight.at(`${name}x`, time) - x0, flight.at(`${name}y`, time) - y0];
  const mark = (name) => here(name).map((one) => [one]);

  const latest = fixes.arrival.findLastIndex((arrival) => arrival <= time);
  const recent = Array.from({ length: FIXES_SHOWN }, (_, age) => latest - age);
  const fixed = moved([recent.map((index) => fixes.x[index]), recent.map((index) => fixes.y[index])]);
  const sinceReset = time - (resets.findLast((reset) => reset <= time) ?? -flight.dt);
  const course = Math.atan2(
    ...["y", "x"].map((name) => flight.at(name, time + 0.1) - flight.at(name, Math.max(time - 0.1, 0))),
  );
  const arms = placed(
    CRAFT.map(([x, y]) => [x * size, y * size]),
    ...here(""),
    course,
  );

  return [
    line(...fixed, faint(look.gps, 0.25), { width: 1, ...on }),
    dots(...fixed, look.gps, dot, {
      marker: { opacity: recent.map((_, age) => 0.75 * (1 - age / FIXES_SHOWN)), line: { width: 0 } },
      ...on,
    }),
    line(...path(flight, "dead_reckoning_", clamp(sinceReset - flight.dt, 0, TRAIL_S)), look.dead_reckoning, {
      width: 2.5,
      dash: "dashdot",
      ...on,
    }),
    ...(earlier ? [line(...path(earlier, "fused_", TRAIL_S), faint(look.fused, 0.6), { dash: "dot", ...on })] : []),
    patch(...joined([arc(...here("fused_"), flight.at("two_sigma", time))]), faint(look.fused, 0.18), {
      color: look.fused,
      width: 1.5,
      ...on,
    }),
    line(...path(flight, "fused_", TRAIL_S), look.fused, { width: 3, ...on }),
    line(...joined([arms, ...arms.toSpliced(2, 1).map(([x, y]) => arc(x, y, 0.7 * size))]), look.truth, {
      width: 1.6,
      ...on,
    }),
    dots(...fixed.map(([last]) => [last]), look.gps, dot + 6, { marker: { symbol: "x" }, ...on }),
    dots(...mark("dead_reckoning_"), look.dead_reckoning, dot + 6, { marker: { symbol: "diamond" }, ...on }),
    dots(...mark("fused_"), look.fused, dot + 4, { marker: { line: { color: theme.background, width: 1.5 } }, ...on }),
  ];
}

function map(view) {
  const { flight, earlier, narrow, look, colours } = view;
  const title = (text) => ({ text: narrow ? "" : text });
  const cut = (time) => flight.events.some((event) => event.time <= time && time < event.time + event.lasts);
  return {
    axes: {
      xaxis: { domain: [0, narrow ? 1 : 0.66], range: [-MAP.x, MAP.x], title: title("x (m)"), dtick: 10 },
      yaxis: {
        domain: [narrow ? 0.5 : 0, 1],
        range: [-MAP.y, MAP.y],
        scaleanchor: "x",
        title: title("y (m)"),
        dtick: 10,
      },
    },
    still: [
      line(flight.signals.x, flight.signals.y, faint(look.truth, 0.45), { width: 1.2, name: "truth" }),
      key("GPS", dots([], [], look.gps, 10, { marker: { symbol: "x" } })),
      key(narrow ? "dead reck." : "dead reckoning", line([], [], look.dead_reckoning, { width: 2.5, dash: "dashdot" })),
      key("fused", line([], [], look.fused, { width: 3 })),
      key("2σ", dots([], [], faint(look.fused, 0.18), 14, { marker: { line: { color: look.fused, width: 1.5 } } })),
      ...(earlier ? [key(earlier.label, line([], [], faint(look.fused, 0.6), { dash: "dot" }))] : []),
    ],
    moving(time, layout) {
      const [right, top] = [layout.xaxis.range[1], layout.yaxis.range[1]];
      const [x, y] = ["x", "y"].map((name) => flight.at(`dead_reckoning_${name}`, time));
      const bearing = "→↗↑↖←↙↓↘".at(Math.round((4 * Math.atan2(y, x)) / Math.PI));
      const lost =
        Math.abs(x) > right || Math.abs(y) > top ? `${narrow ? "" : "dead reckoning is "}off the map ${bearing}` : "";
      return [
        ...estimates(view, time, { origin: [0, 0], size: 0.55, dot: narrow ? 4 : 5, on: {} }),
        words([-0.96 * right], [0.88 * top], [cut(time) ? "No GPS" : ""], colours.wind, {
          size: narrow ? 15 : 22,
          weight: 700,
          textposition: "middle right",
        }),
        words([0.98 * right], [(narrow && y > 0 ? -0.88 : 0.88) * top], [lost], look.dead_reckoning, {
          weight: 600,
          textposition: "middle left",
        }),
      ];
    },
  };
}

function closeUp(view) {
  const { flight, narrow, near, look, theme } = view;
  const on = { xaxis: "x2", yaxis: "y2" };
  const frame = {
    range: [-near, near],
    showticklabels: false,
    showgrid: false,
    zeroline: false,
    showline: true,
    mirror: true,
    linecolor: faint(theme.text, 0.25),
  };
  const ruler = 10 ** Math.floor(Math.log10(near / 1.5));
  const corner = -0.88 * near;
  return {
    title: heading("Close-up", 2),
    axes: {
      xaxis2: { ...frame, domain: narrow ? [0, 0.48] : [0.69, 1], anchor: "y2" },
      yaxis2: { ...frame, domain: narrow ? [0, 0.38] : [0.42, 1], anchor: "x2", scaleanchor: "x2" },
    },
    still: [
      line([corner, corner + ruler], [corner, corner], theme.text, on),
      words([corner + ruler], [corner], [` ${ruler} m`], theme.text, { size: 11, textposition: "middle right", ...on }),
    ],
    moving(time) {
      const origin = [flight.at("x", time), flight.at("y", time)];
      const route = trail(flight, "x", "y", time + 3, 6).map((values, axis) => values.map((one) => one - origin[axis]));
      return [
        line(...route, faint(look.truth, 0.45), { width: 1.2, ...on }),
        ...estimates(view, time, { origin, size: 0.05 * near, dot: 7, on }),
      ];
    },
  };
}

function errors({ flight, narrow, near, look, theme }) {
  const on = { xaxis: "x3", yaxis: "y3" };
  const text = { size: narrow ? 12 : 14, ...on };
  const rows = Object.entries({ gps: "GPS only", dead_reckoning: "Dead reckoning", fused: "Fused" }).map(
    ([name, label], index) => ({ name, label, y: 2 - index }),
  );
  const bar = (y, share) => joined([box(0, y, share, y + 0.3)]);
  return {
    title: heading("Error now", 3),
    axes: {
      xaxis3: { domain: [narrow ? 0.53 : 0.69, 1], range: [0, 1], visible: false },
      yaxis3: { domain: [0, narrow ? 0.38 : 0.33], range: [0, 2.9], visible: false },
    },
    still: rows.flatMap(({ label, y }) => [
      patch(...bar(y, 1), theme.grid, on),
      words([0], [y + 0.54], [label], theme.text, { ...text, textposition: "middle right" }),
    ]),
    moving: (time) =>
      rows.flatMap(({ name, y }) => {
        const error = flight.signals[`${name}_error`][flight.index(time)];
        return [
          patch(...bar(y, Math.min(error / (2.5 * near), 1)), look[name], on),
          words([1], [y + 0.54], [`${error.toFixed(1)} m`], theme.text, {
            ...text,
            weight: 700,
            textposition: "middle left",
          }),
        ];
      }),
  };
}
