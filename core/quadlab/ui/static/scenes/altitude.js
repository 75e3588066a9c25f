// The craft against its target, with its thrust, weight and payload. Beside it, the same height drawn against time.

import { clamp, faint } from "../dom.js";
import { arrow, box, dots, joined, key, line, patch, planeScene, trail, words } from "../plane.js";
import { aboveGround, crafts, ghost, ground, LEGS, onCraft } from "./side/craft.js";

const GRAVITY = 9.81;
const ARROW_PER_N = 0.105; // in half-spans of a craft of 1 kg
const CRATE = [box(-0.29, -LEGS, 0.29, -0.19)];
const STRAPS = [-0.15, 0.15].map((u) => [
  [u, -LEGS],
  [u, -0.19],
]);
const CRATE_STAYS_S = 2; // after it is dropped
const ROUNDING_KG = 0.05; // A signal arrives with fewer digits than the scene's own numbers.
const IN_TIME = { xaxis: "x2" };

export const create = planeScene(({ flight, earlier, framed, theme, colours, width, height }) => {
  // In an assignment, the figure on a force or a predicted height would give a drawn value away.
  const { emptyMass, inAssignment, thrustMax } = flight.scene;
  const restError = inAssignment ? 0 : flight.scene.restError;
  const narrow = width < 500;
  const margin = { l: 44, r: 12, t: 34, b: 40 };
  const share = narrow ? 0.48 : 0.38; // of the width, for the craft
  const [across, up] = [share * (width - margin.l - margin.r), height - margin.t - margin.b];
  const sizePx = Math.min(across / 4.4, up / 7.5);
  const target = flight.signals.target[0];
  const tops = framed.map(({ flight: { signals } }) => Math.max(signals.target[0] + 0.3, ...signals.z));
  const highest = Math.ceil(Math.max(...tops) * 2) / 2;
  const [below, above] = [0.75 * sizePx, 1.7 * sizePx]; // px for the ground, and for the thrust's arrow
  const perPixel = highest / (up - below - above);
  const [size, half] = [sizePx * perPixel, (across * perPixel) / 2];
  const aim = (x, more) => line(x, [target, target], colours.target, { dash: "dash", ...more });
  const band = flight.scene.aim?.band; // a challenge's, to either side of the target
  const stripe = (left, right, more) =>
    patch(...joined([box(left, target - band, right, target + band)]), faint(colours.good, 0.28), more);
  const rest = (x, more) => line(x, [target - restError, target - restError], colours.target, { dash: "dot", ...more });

  const isLoaded = (time) => flight.signals.mass[flight.index(time)] > emptyMass + ROUNDING_KG;

  /** The payload's pose: carried, falling or gone. */
  function crate(pose, time) {
    if (isLoaded(time)) return [pose];
    const drop = flight.events.findLast((event) => event.time <= time);
    const since = time - drop?.time;
    return since < CRATE_STAYS_S
      ? [aboveGround({ ...pose, z: Math.max(0, flight.at("z", drop.time) - (GRAVITY * since * since) / 2) })]
      : [];
  }

  function moving(time) {
    const [z, thrust] = [flight.at("z", time), flight.at("thrust", time)];
    const weight = GRAVITY * flight.signals.mass[flight.index(time)];
    const pose = aboveGround({ x: 0, z, size, stopped: z === 0 && thrust === 0 });
    const crates = (strokes) => joined(crate(pose, time).flatMap((one) => onCraft(one, strokes)));
    const force = (newtons, from, way, colour, note = "") => {
      const length = clamp((newtons * ARROW_PER_N) / emptyMass, 0, 3);
      const label = pose.z + way * size * (from + Math.max(0.6 * length, 0.4));
      return [
        patch(...joined(onCraft(pose, [arrow(0, way * from, 0, way * length, 0.4)])), colour),
        words([0.24 * size], [label], [inAssignment ? "" : `${newtons.toFixed(1)} N${note}`], colour, {
          size: narrow ? 11 : 14,
          weight: 600,
          textposition: "middle right",
        }),
      ];
    };
    return [
      line([1.7 * size, half], [z, z], faint(colours.actual, 0.45), { width: 1 }),
      line([0, time], [z, z], faint(colours.actual, 0.45), { width: 1, ...IN_TIME }),
      line(...trail(flight, "time", "z", time), colours.actual, { width: 3, ...IN_TIME }),
      dots([time], [z], colours.actual, 10, IN_TIME),
      ghost(earlier && aboveGround({ ...pose, z: earlier.at("z", time) }), colours.actual),
      ...force(thrust, 0.34, 1, colours.thrust, thrust >= thrustMax - 1e-3 && !narrow ? ", limit" : ""),
      ...force(weight, isLoaded(time) ? LEGS + 0.04 : 0.24, -1, colours.gravity),
      patch(...crates(CRATE), colours.wind),
      line(...crates(STRAPS), "#00000055", { width: 2 }),
      ...crafts([pose], time, colours.actual, theme),
    ];
  }

  const swatch = (name, colour, symbol) => key(name, dots([], [], colour, 11, { marker: { symbol } }));
  const events = flight.events.map(({ time, label }) => ({
    time,
    label: narrow || flight.events.length > 2 ? label.replace("Payload ", "") : label,
  }));
  const top = highest + above * perPixel;
  return {
    layout: {
      margin,
      legend: { font: { size: narrow ? 11 : 13 }, x: narrow ? -0.1 : 0 },
      xaxis: { domain: [0, share], range: [-half, half], visible: false },
      xaxis2: { domain: [share, 1], range: [0, flight.duration * 1.01], anchor: "y", title: { text: "Time (s)" } },
      yaxis: { range: [-below * perPixel, top], title: { text: "Height (m)" }, zeroline: false },
    },
    still: [
      ...ground(-half, half, theme),
      ...ground(0, 2 * flight.duration, theme, IN_TIME),
      ...(band ? [stripe(-half, half), stripe(0, flight.duration, IN_TIME)] : []),
      aim([-half, half], { name: "target" }),
      aim([0, flight.duration], IN_TIME),
      ...(restError
        ? [rest([-half, half], { name: narrow ? "predicted" : "predicted rest" }), rest([0, flight.duration], IN_TIME)]
        : []),
      swatch("thrust", colours.thrust, "triangle-up"),
      ...(narrow && restError ? [] : [swatch("weight", colours.gravity, "triangle-down")]),
      line(
        ...joined(
          events.map(({ time }) => [
            [time, 0],
            [time, top],
          ]),
        ),
        colours.wind,
        { width: 1.5, dash: "dot", ...IN_TIME },
      ),
      words(
        events.map(({ time }) => time),
        events.map((_, i) => top - (12 + 16 * (i % 2)) * perPixel),
        events.map(({ label }) => ` ${label}`),
        colours.wind,
        { textposition: "middle right", ...IN_TIME },
      ),
      line(flight.signals.time, flight.signals.z, faint(colours.actual, 0.5), IN_TIME),
      ...(earlier
        ? [
            line(earlier.signals.time, earlier.signals.z, faint(colours.actual, 0.45), {
              width: 1.5,
              dash: "dot",
              ...(narrow ? {} : { name: earlier.label }),
              ...IN_TIME,
            }),
          ]
        : []),
    ],
    moving,
  };
});
