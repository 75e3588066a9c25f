// Lab 4: the airframe from above with its motor bars, and the torques that it can reach.

import { clamp, faint } from "../dom.js";
import { arc, arrow, box, dots, heading, joined, key, line, patch, placed, planeScene, words } from "../plane.js";

const ARM = 1.32;
const BAR = { from: 2.16, long: 1.1, half: 0.08 };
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
  const { command, reach, reach_without_yaw: withoutYaw, whole } = flight.scene;
  const closed = (corners) => joined([[...corners, ...corners.slice(0, 1)]]);
  const achieved = (run) => [run.at("roll", 0), run.at("pitch", 0)];
  const [error, given, asked] = marks(view, [command.roll, command.pitch], achieved(flight));
  const none = reach.flat().every((torque) => Math.abs(torque) < ROUNDING);
  const most = 1.13 * Math.max(...flight.scene.most.slice(0, 2), Math.abs(command.roll), Math.abs(command.pitch));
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
      ...(whole
        ? [line(...closed(whole.reach), colours.target, { width: 1.5, dash: "dash", name: "all motors" })]
        : []),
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
  const { command, yaw_reach: reach, whole } = flight.scene;
  const on = { xaxis: "x3", yaxis: "y3" };
  const span = (ends) => joined(ends ? [box(ends[0], -0.5, ends[1], 0.5)] : []);
  const most = Math.max(0.44, 1.12 * flight.scene.most[2], 1.12 * Math.abs(command.yaw));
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
      patch(...span(whole?.yaw_reach), faint(colours.target, 0), {
        color: colours.target,
        width: 1.5,
        dash: "dash",
        ...on,
      }),
      patch(...span(reach), faint(colours.good, 0.22), {
        color: colours.good,
        width: 2,
        ...on,
      }),
      ...marks(view, [command.yaw, 0], [flight.at("yaw", 0), 0], on),
    ],
  };
}

/** Each rotor as it is drawn, with the nose up. A coaxial pair is drawn side by side. A spin of 1 is anticlockwise. */
function laidOut(rotors) {
  const motors = rotors.map(([forward, left, yaw, deck], index) => ({
    index,
    arm: [-ARM * left, ARM * forward],
    x: -ARM * left + 0.43 * deck * forward,
    y: ARM * forward + 0.43 * deck * left,
    spin: -yaw,
  }));
  const gaps = motors.slice(1).map(({ x, y }) => Math.hypot(x - motors[0].x, y - motors[0].y));
  // The bars stand in a column on each side, in the order of their rotors.
  const fromTheLeft = motors.toSorted((a, b) => a.x - b.x);
  const rows = motors.length / 2;
  [-1, 1].forEach((side, half) =>
    fromTheLeft
      .slice(half * rows, (half + 1) * rows)
      .sort((a, b) => b.y - a.y)
      .forEach((motor, row) => Object.assign(motor, { side, height: ((rows - 1) / 2 - row) * (4 / rows) })),
  );
  return [motors, Math.min(0.56, 0.42 * Math.min(...gaps))];
}

function airframe({ flight, earlier, narrow, colours, theme }) {
  const on = { xaxis: "x2", yaxis: "y2" };
  const { rotors, wanted, dead_motor: dead, motor_max: top, hover_share: hover, inAssignment } = flight.scene;
  const size = narrow ? 11 : 14;
  const frame = theme.dark ? "#5b667a" : "#465063";
  const [places, disc] = laidOut(rotors);
  const motors = places.map((motor) => {
    const [name, needed, isDead] = [`motor_${motor.index + 1}`, wanted[motor.index], motor.index + 1 === dead];
    const beyond = needed < -ROUNDING || needed > top + ROUNDING;
    const thrust = flight.at(name, 0);
    const limited = beyond && Math.min(thrust, top - thrust) < ROUNDING;
    return {
      ...motor,
      thrust,
      wanted: needed,
      earlier: earlier?.signals[name]?.[0],
      beyond,
      isDead,
      colour: isDead ? colours.target : limited ? colours.bad : colours.thrust,
    };
  });

  function rotor({ x, y, spin, thrust, colour, isDead }) {
    const outward = Math.atan2(y, x);
    const [from, to] = [outward - 0.7 * spin, outward + 0.5 * spin];
    const turn = arc(x, y, disc + 0.1, disc + 0.1, from, to);
    const ink = faint(theme.text, isDead ? 0.2 : 0.8);
    return [
      patch(...joined([arc(x, y, disc)]), faint(colour, 0.06 + (0.3 * thrust) / top), {
        color: colour,
        width: 1.5,
        dash: isDead ? "dot" : "solid",
        ...on,
      }),
      line(...joined([turn]), ink, on),
      patch(...joined([arrow(...turn.at(-1), -0.16 * spin * Math.sin(to), 0.16 * spin * Math.cos(to), 0.16)]), ink, on),
    ];
  }

  function bar({ index, side, height, thrust, wanted, earlier, beyond, isDead, colour }) {
    const middle = side * (BAR.from + BAR.long / 2);
    const level = (newtons) => middle + BAR.long * (clamp(newtons / top, -0.05, 1.05) - 0.5);
    const filled = (newtons) => joined([box(level(0), height - BAR.half, level(newtons), height + BAR.half)]);
    const tick = (newtons, half) =>
      joined([
        [
          [level(newtons), height - half],
          [level(newtons), height + half],
        ],
      ]);
    const remark = isDead ? "dead" : beyond && !inAssignment ? `needs ${signed(wanted, 1)}` : "";
    const figure = inAssignment ? "" : ` ${thrust.toFixed(2)} N`;
    return [
      patch(...filled(top), theme.grid, { color: faint(theme.text, 0.3), width: 1, ...on }),
      patch(...filled(thrust), colour, on),
      line(...tick(hover, BAR.half), faint(theme.text, 0.55), { width: 1, ...on }),
      ...(earlier === undefined
        ? []
        : [dots([level(earlier)], [height], faint(theme.text, 0.6), 9, { marker: { symbol: "x" }, ...on })]),
      line(...(beyond ? tick(wanted, 0.14) : [[], []]), colours.bad, { width: 2.5, ...on }),
      words([middle], [height + 0.28], [`M${index + 1}${figure}`], theme.text, { size, weight: 600, ...on }),
      words([middle], [height - 0.27], [remark], colours.bad, { size: size - 1, weight: 600, ...on }),
    ];
  }

  const blades = [-1, 1].map((side) => arc((side * disc) / 2.1, 0, disc / 2.2, 0.055));
  const hubs = [motors.map(({ x }) => x), motors.map(({ y }) => y)];
  return {
    title: narrow ? null : heading(rotors[0][3] ? "From above, with each pair side by side" : "From above", 2),
    axes: {
      xaxis2: { domain: narrow ? [0, 1] : [0, 0.56], range: [-3.35, 3.35], visible: false },
      yaxis2: { domain: [narrow ? 0.47 : 0, 1], range: [-2.1, 2.1], visible: false, scaleanchor: "x2" },
    },
    still: [
      line(...joined(motors.map(({ arm, x, y }) => [[0, 0], arm, [x, y]])), frame, { width: narrow ? 5 : 8, ...on }),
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
      words([0], [0.72], [motors.some(({ x, y }) => x === 0 && y > 0) ? "" : "front"], theme.text, {
        size: size - 2,
        ...on,
      }),
      words([0], [-1.95], [narrow && rotors[0][3] ? "stacked pairs, drawn apart" : ""], theme.text, {
        size: size - 1,
        ...on,
      }),
      ...motors.flatMap((motor) => [...rotor(motor), ...bar(motor)]),
    ],
    // Thrust goes with the square of speed.
    moving: (time) => [
      ...motors.map(({ x, y, spin, thrust, colour }) => {
        const angle = spin * (0.5 + FULL_SPIN * Math.sqrt(thrust / top) * time);
        return patch(...joined(blades.map((blade) => placed(blade, x, y, angle))), colour, on);
      }),
      dots(...hubs, frame, narrow ? 14 : 21, on),
      words(
        ...hubs,
        motors.map(({ index }) => `${index + 1}`),
        "#ffffff",
        { size: size - 1, weight: 700, ...on },
      ),
    ],
  };
}
