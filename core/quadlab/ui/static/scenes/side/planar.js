// One planar flight, as the cascade and the sim-to-real labs show it.

import { clamp, faint } from "../../dom.js";
import { arrow, dots, joined, key, line, patch, placed, trail } from "../../plane.js";
import { aboveGround, crafts, ghost, ground, onCraft, ROTOR_HEIGHT, radians } from "./craft.js";

const HOVER_THRUST = 9.81 / 2; // N, of one rotor

export const poseAt = (flight, time, size) => ({
  x: flight.at("x", time),
  z: flight.at("z", time),
  tilt: radians(flight.at("tilt", time)),
  size,
});

/** Equal axes that show at least `least` ({left, right, top}, in m), and the whole of each flight if that is within reason. */
function frame(framed, least, across, up) {
  const [x, z, target_x, target_z] = ["x", "z", "target_x", "target_z"].map((name) =>
    framed.flatMap(({ flight }) => [...flight.signals[name]]),
  );
  const [xs, zs] = [
    [...x.map((one) => clamp(one, -12, 12)), ...target_x],
    [...z.map((one) => Math.min(one, 12)), ...target_z],
  ];
  const fit = (left, right, top) => {
    const perPixel = Math.max((right - left) / across, top / (0.94 * up));
    const [middle, half] = [(left + right) / 2, (perPixel * across) / 2];
    return {
      left: middle - half,
      right: middle + half,
      bottom: -0.06 * up * perPixel,
      top: 0.94 * up * perPixel,
      perPixel,
    };
  };
  const usual = fit(least.left, least.right, least.top);
  const [left, right, top] = [Math.min(...xs), Math.max(...xs), Math.max(...zs)];
  // A click inside the picture must not move the picture.
  if (left > usual.left - 0.1 && right < usual.right + 0.1 && top < usual.top + 0.1) return usual;
  return fit(
    Math.min(least.left, Math.floor(left - 0.5)),
    Math.max(least.right, Math.ceil(right + 0.5)),
    Math.max(least.top, Math.ceil(top + 0.5)),
  );
}

/** Streaks that drift with the wind, and are longer in a stronger one. */
function windStreaks(flight, view, count) {
  const { wind } = flight.signals;
  let sum = 0;
  const drift = wind.map((force) => (sum += force * flight.dt));
  const [across, scale] = [view.right - view.left, 60 * view.perPixel];
  return (time) => {
    const [force, index] = [flight.at("wind", time), flight.index(time)];
    const length = scale * Math.sign(force) * Math.min(Math.sqrt(Math.abs(force)) * 0.55, 1.3);
    const blown = 1.4 * scale * (drift[index] + force * (time - index * flight.dt));
    return Array.from({ length: Math.abs(force) > 0.02 ? count : 0 }, (_, i) => {
      const along = i * 0.618 + (blown * (0.8 + 0.1 * (i % 5))) / across;
      const [x, z] = [view.left + across * (along - Math.floor(along)), (view.top * (i + 0.5)) / count];
      return [
        [x - length, z],
        [x, z],
        [x - 0.18 * length, z + 0.08 * Math.abs(length)],
      ];
    });
  };
}

/** Returns a scene for `planeScene`, with the `view` (its edges in m) for whatever a lab adds. */
export function planarScene({ flight, earlier, framed, theme, colours, width, height }, least) {
  const margin = { l: 44, r: 10, t: 34, b: 40 };
  const view = frame(framed, least, width - margin.l - margin.r, height - margin.t - margin.b);
  const size = clamp(width / 17, 23, 54) * view.perPixel; // Larger than life, to be seen from the back of a room.
  const streaks = windStreaks(flight, view, Math.round(width / 38));
  const windy = flight.signals.wind.some((force) => force !== 0);
  const styles = {
    tilt: (x, y) => line(x, y, colours.actual, { width: 3 }),
    wanted: (x, y) => line(x, y, colours.target, { width: 2.5, dash: "6px,4px" }),
    wind: (x, y) => line(x, y, faint(colours.wind, 0.7), { width: 1.5 }),
  };
  const swatch = (name, colour) => key(name, dots([], [], colour, 11, { marker: { symbol: "triangle-up" } }));

  function moving(time) {
    const stopped = time >= (flight.scene.crashedAt ?? Infinity);
    const pose = { ...aboveGround(poseAt(flight, time, size)), stopped };
    // These jump, so they are not interpolated.
    const [targetX, targetZ, wanted] = ["target_x", "target_z", "wanted_tilt"].map(
      (name) => flight.signals[name][flight.index(time)],
    );
    const mast = (tilt, length) =>
      stopped || flight.scene.fullyActuated
        ? []
        : [
            placed(
              [
                [0, 0],
                [0, length * size],
              ],
              pose.x,
              pose.z,
              tilt,
            ),
          ];
    const thrusts = [-1, 1].map((side, i) =>
      arrow(
        side,
        ROTOR_HEIGHT + 0.14,
        0,
        (0.85 * clamp(flight.at(`rotor_${i + 1}`, time), -15, 15)) / HOVER_THRUST,
        0.34,
      ),
    );
    const push = clamp(flight.at("side_force", time) / HOVER_THRUST, -3, 3);
    return [
      styles.wind(...joined(streaks(time))),
      line(...trail(flight, "x", "z", time, 4), faint(colours.actual, 0.4), { width: 2 }),
      dots([targetX], [targetZ], theme.text, 0.62 * (size / view.perPixel), {
        opacity: 0.6,
        marker: { symbol: "circle-cross-open", line: { width: 1.5 } },
      }),
      ghost(earlier && aboveGround(poseAt(earlier, time, size)), colours.actual),
      styles.wanted(...joined(mast(radians(wanted), 2.6))),
      styles.tilt(...joined(mast(pose.tilt, 1.9))),
      patch(...joined(onCraft(pose, thrusts)), colours.thrust),
      ...crafts([pose], time, stopped ? colours.bad : colours.actual, theme),
      patch(...joined(onCraft(pose, [arrow(1.15 * Math.sign(push), 0.03, push, 0, 0.34)])), colours.correction),
    ];
  }

  return {
    view,
    layout: {
      margin,
      legend: { font: { size: width < 500 ? 11 : 13 }, x: width < 500 ? -0.1 : 0 },
      xaxis: { range: [view.left, view.right], title: { text: "x (m)" }, zeroline: false },
      yaxis: {
        range: [view.bottom, view.top],
        title: { text: "Height (m)" },
        zeroline: false,
        dtick: view.top < 9 ? 1 : 5,
      },
    },
    still: [
      ...ground(view.left, view.right, theme),
      ...(flight.scene.fullyActuated
        ? [swatch("side force", colours.correction)]
        : [key("tilt", styles.tilt()), key("wanted tilt", styles.wanted())]),
      swatch("thrust", colours.thrust),
      ...(windy && width >= 500 ? [key("wind", styles.wind())] : []),
    ],
    moving,
  };
}
