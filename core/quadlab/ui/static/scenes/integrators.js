// Lab 1: the phase portrait, the same spring stepped by each method, and the drone of the attitude loop.

import { clamp, faint } from "../dom.js";
import { Flight } from "../flight.js";
import { arc, box, dots, heading, joined, key, line, patch, placed, planeScene, trail, words } from "../plane.js";
import { crafts, radians } from "./side/craft.js";

const WIDEST = 8; // m: a runaway leaves the picture, so that the exact circle stays visible
const COARSE_S = 0.02; // From this step on, each step gets a dot.

export const create = planeScene(
  (shown) => {
    const { extra, framed, width } = shown;
    const methods = extra.methods.map((method) =>
      Object.assign(new Flight(method), { colour: shown.colours[method.role] }),
    );
    const chosen = methods.find((method) => method.chosen);
    const swings = framed.map((shot) => shot.extra.methods.find((method) => method.chosen).signals);
    const widest = Math.max(...swings.map(({ x, u }) => Math.max(...x.map((one, i) => Math.hypot(one, u[i])))));
    const view = { ...shown, methods, chosen, reach: 1.12 * clamp(widest, 1.15, WIDEST), narrow: width < 560 };
    const panels = [portrait(view), springs(view), drone(view)];
    return {
      layout: Object.assign(
        {
          margin: { l: 44, r: 10, t: 34, b: view.narrow ? 10 : 40 },
          annotations: panels.flatMap(({ title }) => title),
          legend: { x: 0, y: view.narrow ? 0.56 : 0, yanchor: "bottom" },
        },
        ...panels.map(({ axes }) => axes),
      ),
      still: panels.flatMap(({ still }) => still),
      moving: (time) => panels.flatMap(({ moving }) => moving(time)),
    };
  },
  { tall: true },
);

function portrait({ methods, chosen, reach, narrow, earlier, extra, colours, theme }) {
  const ghost = earlier && [earlier.signals.x, earlier.signals.v.map((v) => v / extra.omega)];
  const range = [-reach, reach];
  return {
    title: heading("Phase portrait"),
    axes: {
      xaxis: { domain: [0, narrow ? 0.56 : 0.55], range, title: { text: "Position x (m)" } },
      yaxis: { domain: [narrow ? 0.56 : 0, 1], range, scaleanchor: "x", title: { text: "Speed v/ω (m)", standoff: 2 } },
    },
    still: [
      line(chosen.signals.x, chosen.signals.u, faint(chosen.colour, 0.14), { width: 1.5 }),
      ...(ghost ? [line(...ghost, faint(theme.text, 0.4), { width: 1.2, dash: "dot", name: earlier.label })] : []),
      ...(narrow ? [] : [key("exact: constant energy", line([], [], colours.target, { dash: "dash" }))]),
    ],
    moving(time) {
      const steps = Array.from({ length: chosen.dt < COARSE_S ? 0 : 30 }, (_, back) => chosen.index(time) - back);
      return [
        ...methods
          .filter((method) => !method.chosen)
          .map((method) => line(...trail(method, "x", "u", time, 0.35), faint(method.colour, 0.6))),
        line(...trail(chosen, "x", "u", time), faint(chosen.colour, 0.55), { width: 1.8 }),
        line(...trail(chosen, "x", "u", time, 0.6), chosen.colour, { width: 3.5 }),
        line(...joined([arc(0, 0, 1)]), colours.target, { dash: "dash" }),
        dots(...["x", "u"].map((name) => steps.map((index) => chosen.signals[name][index])), chosen.colour, 7),
        ...methods.map((method) =>
          dots([method.at("x", time)], [method.at("u", time)], method.colour, method.chosen ? 14 : 8),
        ),
        dots([Math.cos(extra.omega * time)], [-Math.sin(extra.omega * time)], colours.target, 18, {
          marker: { symbol: "circle-open", line: { width: 2 } },
        }),
      ];
    },
  };
}

/** One lane for the exact spring and one for each method. The axis runs from the wall at 0 to 1. */
function springs({ methods, reach, narrow, extra, colours, theme }) {
  const on = { xaxis: "x2", yaxis: "y2" };
  const [rest, swing, half] = [0.53, 0.42, 0.04];
  const lanes = [
    { label: "Exact", colour: colours.target, state: (time) => [Math.cos(extra.omega * time), 1] },
    ...methods.map((method) => {
      const energy = (index) => method.signals.x[index] ** 2 + method.signals.u[index] ** 2;
      return { ...method, state: (time) => [method.at("x", time), energy(method.index(time))] };
    }),
  ].map((lane, index) => ({
    ...lane,
    y: 3 - index,
    text: { size: narrow ? 11 : 14, weight: lane.chosen ? 700 : 400, ...on },
  }));
  const coil = (end, y) =>
    Array.from({ length: 19 }, (_, i) => [(end * i) / 18, y + (i < 2 || i > 16 ? 0 : i % 2 ? 0.12 : -0.12)]);
  const energyText = (energy) =>
    `energy ×${energy < 100 ? energy.toFixed(2) : energy < 1e5 ? energy.toFixed(0) : energy.toExponential(0).replace("+", "")}`;
  return {
    title: heading("One spring, three methods", 2),
    axes: {
      xaxis2: { domain: [narrow ? 0 : 0.6, 1], range: [-0.01, 1], visible: false },
      yaxis2: { domain: narrow ? [0, 0.36] : [0.44, 1], range: [-0.35, 3.68], visible: false },
    },
    still: [
      line(
        ...joined(
          lanes.map(({ y }) => [
            [0, y - 0.22],
            [0, y + 0.22],
          ]),
        ),
        faint(theme.text, 0.6),
        { width: 4, ...on },
      ),
      line(
        ...joined(
          lanes.map(({ y }) => [
            [0, y - 0.22],
            [1, y - 0.22],
          ]),
        ),
        theme.grid,
        { width: 1.5, ...on },
      ),
      ...lanes.map(({ label, y, text }) =>
        words([0], [y + 0.43], [label], theme.text, { ...text, textposition: "middle right" }),
      ),
    ],
    moving: (time) =>
      lanes.flatMap(({ state, colour, chosen, y, text }) => {
        const [x, energy] = state(time);
        const place = rest + swing * clamp(x / reach, -1, 1);
        const opacity = chosen ? 1 : 0.6;
        return [
          line(...joined([coil(place - half, y)]), colour, { width: chosen ? 2 : 1.4, opacity, ...on }),
          patch(...joined([box(place - half, y - 0.2, place + half, y + 0.2)]), colour, { opacity, ...on }),
          words([1], [y + 0.43], [energyText(energy)], theme.text, { ...text, textposition: "middle left" }),
        ];
      }),
  };
}

/** The attitude loop's few seconds play over and over. */
function drone({ chosen, narrow, extra, colours, theme }) {
  const on = { xaxis: "x3", yaxis: "y3" };
  const attitude = new Flight(extra.attitude);
  const [status, colour] = attitude.stable
    ? [`target ${attitude.target}°`, theme.text]
    : ["Simulation unstable", colours.bad];
  const font = { color: colour, size: narrow ? 12 : 14, weight: attitude.stable ? 400 : 700 };
  return {
    title: [
      heading("Attitude loop", 3),
      { ...heading(status, 3), x: 0.5, y: 0, xanchor: "center", yanchor: "top", font },
    ],
    axes: {
      xaxis3: { domain: [0.6, 1], range: [-1.7, 1.7], visible: false },
      yaxis3: { domain: narrow ? [0.52, 1] : [0, 0.36], range: [-1.3, 1.3], visible: false, scaleanchor: "x3" },
    },
    still: [
      line(
        ...joined([
          placed(
            [
              [-1.9, 0],
              [1.9, 0],
            ],
            0,
            0,
            radians(attitude.target),
          ),
        ]),
        colours.target,
        { dash: "dash", ...on },
      ),
    ],
    moving(time) {
      const tilt = radians(attitude.at("tilt", time % attitude.duration));
      return crafts([{ x: 0, z: 0, tilt, size: 1 }], time, chosen.colour, theme).map((trace) => ({ ...trace, ...on }));
    },
  };
}
