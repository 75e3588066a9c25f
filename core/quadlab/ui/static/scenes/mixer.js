// Lab 4: the airframe from above with its motor bars, and the torques that it can reach.

import { clamp, faint } from "../dom.js";
import { arc, arrow, box, dots, heading, joined, key, line, patch, placed, planeScene, words } from "../plane.js";

// Seen from above with the nose up. A spin of 1 is counter-clockwise.
const MOTORS = [
  { x: 1, y: 1, spin: 1 },
  { x: -1, y: -1, spin: 1 },
  { x: -1, y: 1, spin: -1 },
  { x: 1, y: -1, spin: -1 },
];
const DISC = 0.62;
const BAR = { x: 2.2, half: 0.13, height: 1.24 };
const FULL_SPIN = 14; // rad/s on screen: slow enough to see which way a rotor turns
const ROUNDING = 1e-6;

const signed = (value, decimals) =>
  value
    .toFixed(decimals)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");

export const create = planeScene(
  (shown) => {
    const view = { ...shown, narrow: shown.width < 560 };
    const panels = [torques(view), yaw(view), airframe(view)];
    const legend = view.narrow
      ? { orientation: "v", x: 0.56, y: 0.43, yanchor: "top", font: { size: 11 }, itemwidth: 30 }
      : { x: 0, y: -36 / (shown.height - 72) };
    return {
      layout: Object.assign(
        {
          margin: { l: view.narrow ? 40 : 10, r: 14, t: view.narrow ? 8 : 32, b: 40 },
          annotations: panels.flatMap(({ title }) => title ?? []),
          legend,
        },
        ...panels.map(({ axes }) => axes),
      ),
      still: panels.flatMap(({ still }) => still),
      moving: panels.at(-1).moving,
      click: ({ x, y }) => shown.act("torque", { x, y }),
    };
  },
  { tall: true },
);

function marks({ colours }, commanded, achieved, more = {}) {
  return [
    line(...joined([[commanded, achieved]]), colours.bad, more),
    dots(...joined([[achieved]]), colours.actual, 11, more),
    dots(...joined([[commanded]]), colours.target, 19, {
      marker: { symbol: "circle-open", line: { width: 2.5 } },
      ...more,
    }),
  ];
}

function torques(view) {
  const { flight, earlier, narrow, height, colours, theme } = view;
  const { command, reach, reach_without_yaw: withoutYaw } = flight.scene;
  const closed = (corners) => joined([[...corners, ...corners.slice(0, 1)]]);
  const achieved = (run) => [run.at("roll", 0), run.at("pitch", 0)];
  const [error, given, asked] = marks(view, [command.roll, command.pitch], achieved(flight));
  const none = reach.flat().every((torque) => Math.abs(torque) < ROUNDING);
  const most = Math.max(3.2, 1.12 * Math.abs(command.roll), 1.12 * Math.abs(command.pitch));
  return {
    title: heading(view.width < 720 ? "Torques in reach" : "Torques in reach at this thrust"),
    axes: {
      xaxis: { domain: narrow ? [0, 0.5] : [0.63, 1], range: [-most, most], title: { text: "Roll (N·m)" } },
      yaxis: {
        domain: narrow ? [0, 0.39] : [0.06 + 70 / height, 1],
        range: [-most, most],
        scaleanchor: "x",
        title: { text: "Pitch (N·m)", standoff: 2 },
      },
    },
    still: [
      patch(...closed(reach), faint(colours.good, 0.22), { color: colours.good, width: 2 }),
      key("in reach", dots([], [], faint(colours.good, 0.5), 12, { marker: { symbol: "diamond" } })),
      ...(command.yaw
        ? [line(...closed(withoutYaw), colours.good, { width: 1.2, dash: "dot", name: "with no yaw" })]
        : []),
      ...(earlier
        ? [
            dots(...joined([[achieved(earlier)]]), faint(theme.text, 0.5), 9, {
              marker: { symbol: "x" },
              name: earlier.label,
            }),
          ]
        : []),
      words([0], [0.91 * most], [none ? `none left at this thrust${command.yaw ? " and yaw" : ""}` : ""], colours.bad, {
        size: narrow ? 11 : 14,
      }),
      error,
      { ...asked, name: "commanded" },
      { ...given, name: "achieved" },
    ],
  };
}

function yaw(view) {
  const { flight, narrow, colours, theme } = view;
  const { command, yaw_reach: reach } = flight.scene;
  const on = { xaxis: "x3", yaxis: "y3" };
  const most = Math.max(0.44, 1.12 * Math.abs(command.yaw));
  return {
    axes: {
      xaxis3: {
        domain: narrow ? [0.58, 1] : [0.63, 1],
        range: [-most, most],
        anchor: "y3",
        showgrid: false,
        title: { text: "Yaw (N·m)" },
      },
      yaxis3: { domain: [0, 0.06], range: [-1, 1], visible: false },
    },
    still: [
      patch(...joined([box(-most, -0.5, most, 0.5)]), theme.grid, on),
      patch(...joined(reach ? [box(reach[0], -0.5, reach[1], 0.5)] : []), faint(colours.good, 0.22), {
        color: colours.good,
        width: 2,
        ...on,
      }),
      ...marks(view, [command.yaw, 0], [flight.at("yaw", 0), 0], on),
    ],
  };
}

function airframe({ flight, earlier, narrow, colours, theme }) {
  const on = { xaxis: "x2", yaxis: "y2" };
  const { wanted, motor_max: top, hover_share: hover } = flight.scene;
  const size = narrow ? 11 : 15;
  const frame = theme.dark ? "#5b667a" : "#465063";
  const motors = MOTORS.map((motor, index) => {
    const name = `motor_${index + 1}`;
    const beyond = wanted[index] < -ROUNDING || wanted[index] > top + ROUNDING;
    const thrust = flight.at(name, 0);
    const limited = beyond && Math.min(thrust, top - thrust) < ROUNDING;
    return {
      ...motor,
      label: `M${index + 1}`,
      thrust,
      wanted: wanted[index],
      earlier: earlier?.at(name, 0),
      beyond,
      colour: limited ? colours.bad : colours.thrust,
    };
  });

  function rotor({ x, y, spin, label, thrust, colour }) {
    const outward = Math.atan2(y, 0);
    const [from, to] = [outward - 0.75 * spin, outward + 0.6 * spin];
    const turn = arc(x, y, DISC + 0.12, DISC + 0.12, from, to);
    return [
      patch(...joined([arc(x, y, DISC)]), faint(colour, 0.06 + (0.3 * thrust) / top), {
        color: colour,
        width: 1.5,
        ...on,
      }),
      line(...joined([turn]), faint(theme.text, 0.7), on),
      patch(
        ...joined([arrow(...turn.at(-1), -0.16 * spin * Math.sin(to), 0.16 * spin * Math.cos(to), 0.16)]),
        theme.text,
        on,
      ),
      words([x], [y * 1.97], [`<b>${label}</b> ${spin > 0 ? "CCW" : "CW"}`], theme.text, { size, ...on }),
    ];
  }

  function bar({ x, y, thrust, wanted, earlier, beyond, colour }) {
    const [middle, foot] = [x * BAR.x, 1.1 * y - BAR.height / 2];
    const level = (newtons) => foot + BAR.height * clamp(newtons / top, -0.07, 1.07);
    const filled = (newtons) => joined([box(middle - BAR.half, foot, middle + BAR.half, level(newtons))]);
    const tick = (newtons, half) =>
      joined([
        [
          [middle - half, level(newtons)],
          [middle + half, level(newtons)],
        ],
      ]);
    return [
      patch(...filled(top), theme.grid, { color: faint(theme.text, 0.3), width: 1, ...on }),
      patch(...filled(thrust), colour, on),
      line(...tick(hover, BAR.half), faint(theme.text, 0.55), { width: 1, ...on }),
      ...(earlier === undefined
        ? []
        : [dots([middle], [level(earlier)], faint(theme.text, 0.6), 9, { marker: { symbol: "x" }, ...on })]),
      line(...(beyond ? tick(wanted, 0.22) : [[], []]), colours.bad, { width: 2.5, ...on }),
      words([middle], [foot + BAR.height + 0.24], [`${thrust.toFixed(2)} N`], theme.text, { size, weight: 700, ...on }),
      words([middle], [foot - 0.24], [beyond ? `needs ${signed(wanted, 1)}` : ""], colours.bad, {
        size: size - 1,
        weight: 600,
        ...on,
      }),
    ];
  }

  const blades = [-1, 1].map((side) => arc((side * DISC) / 2.1, 0, DISC / 2.2, 0.055));
  return {
    title: narrow ? null : heading("From above", 2),
    axes: {
      xaxis2: { domain: narrow ? [0, 0.92] : [0, 0.56], range: [-2.7, 2.7], visible: false },
      yaxis2: { domain: [narrow ? 0.47 : 0, 1], range: [-2.1, 2.1], visible: false, scaleanchor: "x2" },
    },
    still: [
      line(
        ...joined(
          MOTORS.map(({ x, y }) => [
            [0, 0],
            [x, y],
          ]),
        ),
        frame,
        { width: narrow ? 6 : 11, ...on },
      ),
      patch(
        ...joined([
          [
            [0, 0.56],
            [0.27, 0.24],
            [0.27, -0.36],
            [0.16, -0.46],
            [-0.16, -0.46],
            [-0.27, -0.36],
            [-0.27, 0.24],
          ],
        ]),
        frame,
        on,
      ),
      patch(...joined([arrow(0, -0.22, 0, 0.56, 0.24)]), "#ffffff", on),
      words([0], [0.76], ["front"], theme.text, { size: size - 1, ...on }),
      ...motors.flatMap((motor) => [...rotor(motor), ...bar(motor)]),
    ],
    // Thrust goes with the square of speed.
    moving: (time) => [
      ...motors.map(({ x, y, spin, thrust, colour }) => {
        const angle = spin * (0.5 + FULL_SPIN * Math.sqrt(thrust / top) * time);
        return patch(...joined(blades.map((blade) => placed(blade, x, y, angle))), colour, on);
      }),
      dots(
        MOTORS.map(({ x }) => x),
        MOTORS.map(({ y }) => y),
        frame,
        narrow ? 9 : 16,
        on,
      ),
    ],
  };
}
