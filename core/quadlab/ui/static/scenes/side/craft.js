// A quadrotor seen from the side, and the ground under it. Its outlines have the rotors at ±1.

import { faint } from "../../dom.js";
import { box, joined, line, patch, placed } from "../../plane.js";

export const LEGS = 0.56; // how far the feet are below the centre
export const ROTOR_HEIGHT = 0.33;

const PROP = 0.56;
const closed = (stroke) => [...stroke, stroke[0]];
// Each mirrored outline is reversed, so that all wind the same way and overlaps stay filled.
const mirrored = (stroke) => stroke.map(([u, v]) => [-u, v]).reverse();
const pair = (stroke) => [closed(stroke), closed(mirrored(stroke))];
const whole = (half) => closed([...half, ...mirrored(half)]);
// Few corners, since twenty craft are redrawn in every frame.
const CIRCLE = Array.from({ length: 11 }, (_, i) => [Math.cos((i * Math.PI) / 5), Math.sin((i * Math.PI) / 5)]);
const oval = (u, v, across, up) => CIRCLE.map(([cos, sin]) => [u + across * cos, v + up * sin]);
const BLADES = [
  [0, 0],
  [0.6, -0.04],
  [1, 0],
  [0.6, 0.04],
  [-0.6, -0.04],
  [-1, 0],
  [-0.6, 0.04],
  [0, 0],
];

const FRAME = [
  ...pair([
    [0.3, -0.08],
    [1.08, -0.01],
    [1.08, 0.07],
    [0.3, 0.07],
  ]), // arms
  ...pair([
    [0.89, 0.07],
    [1.11, 0.07],
    [1.11, 0.21],
    [1.07, 0.26],
    [1.025, 0.26],
    [1.025, 0.39],
    [0.975, 0.39],
    [0.975, 0.26],
    [0.93, 0.26],
    [0.89, 0.21],
  ]), // motors
  ...pair([
    [0.36, -0.06],
    [0.53, -0.5],
    [0.44, -0.5],
    [0.44, -LEGS],
    [0.72, -LEGS],
    [0.72, -0.5],
    [0.6, -0.5],
    [0.45, -0.06],
  ]), // legs
];
const SHELL = whole([
  [0.24, -0.19],
  [0.37, -0.14],
  [0.45, -0.04],
  [0.46, 0.05],
  [0.4, 0.14],
  [0.29, 0.22],
  [0.16, 0.27],
  [0.05, 0.285],
]);
const LENS = oval(0, 0.03, 0.085, 0.085);
const DISCS = [-1, 1].map((side) => oval(side, ROTOR_HEIGHT, PROP, 0.07));
const GHOST = [
  [
    [-1, ROTOR_HEIGHT],
    [-1, 0],
    [1, 0],
    [1, ROTOR_HEIGHT],
  ],
  SHELL,
  ...[-1, 1].map((side) => [
    [side - PROP, ROTOR_HEIGHT],
    [side + PROP, ROTOR_HEIGHT],
  ]),
];

export const radians = (degrees) => (degrees * Math.PI) / 180;

/** The model is a point that lands at z = 0. Near the ground this eases a pose up, so that the drawing stands on it. */
export function aboveGround(pose, level = 0) {
  const [sin, cos] = [Math.abs(Math.sin(pose.tilt ?? 0)), Math.cos(pose.tilt ?? 0)];
  const [foot, bladeTip] = [0.72 * sin + LEGS * cos, (1 + PROP) * sin - ROTOR_HEIGHT * cos];
  const clearance = pose.size * Math.max(foot, bladeTip);
  return { ...pose, z: pose.z + clearance * Math.max(0, 1 - (pose.z - level) / (2 * clearance)) ** 2 };
}

/** Outlines in the craft's own units, put where a pose {x, z, tilt (rad), size (of half the span)} has them. */
export const onCraft = ({ x, z, tilt = 0, size }, strokes) =>
  strokes.map((stroke) =>
    placed(
      stroke.map(([u, v]) => [u * size, v * size]),
      x,
      z,
      tilt,
    ),
  );

/** The traces of any number of craft of one colour. A pose's rotors turn unless it is `stopped`. */
export function crafts(poses, time, colour, theme) {
  const all = (strokes) => joined(poses.flatMap((pose) => onCraft(pose, strokes(pose))));
  const blade = (side, stopped) => {
    const reach = PROP * (stopped ? 0.9 : 0.25 + 0.75 * Math.abs(Math.cos(19 * time + side)));
    return BLADES.map(([u, v]) => [side + reach * u, ROTOR_HEIGHT + v]);
  };
  const metal = theme.dark ? "#c9d1de" : "#334155";
  return [
    patch(...all(({ stopped }) => (stopped ? [] : DISCS)), faint(colour, 0.25)),
    patch(...all(() => FRAME), metal),
    patch(...all(({ stopped }) => [blade(-1, stopped), blade(1, stopped), SHELL]), colour),
    patch(...all(() => [LENS]), "#f1f5f9"),
  ];
}

/** The ghost's craft, or nothing. */
export const ghost = (pose, colour) =>
  line(...joined(pose ? onCraft(pose, GHOST) : []), faint(colour, 0.55), { width: 1.5 });

export function ground(left, right, theme, more = {}) {
  const ink = theme.dark ? "#8b93a3" : "#64748b";
  return [
    patch(...joined([box(left, -1000, right, 0)]), faint(ink, 0.25), more),
    line([left, right], [0, 0], ink, { width: 1.5, ...more }),
  ];
}
