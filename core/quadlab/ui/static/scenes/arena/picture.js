// One frame of the arena, from the sky to the captions.

import { faint } from "../../dom.js";
import { Flight } from "../../flight.js";
import { paintAim, paintDial } from "./aims.js";
import { paintCraft, paintOutline, paintShadow, poseOf } from "./craft.js";
import { paintGust } from "./gust.js";
import { paintLandscape } from "./landscape.js";
import { paintForces, paintPlan, paintTarget, paintTrail, paintWind } from "./marks.js";
import { onGround } from "./space.js";

const RED_FOR_S = 0.5; // around an impact

export function paint(pen, camera, { flight, earlier, extra, theme, colours, captioned, title, isFirst }, time) {
  const ink = theme.dark ? "#e9efff" : "#1b2a4a";
  Object.assign(pen, {
    font: `600 12px ${theme.font}`,
    textAlign: "left",
    textBaseline: "middle",
    lineCap: "round",
    lineJoin: "round",
  });
  const pose = poseOf(flight, time, camera);
  const { impacts, mpc } = flight.scene;

  paintLandscape(pen, camera, theme.dark);
  paintShadow(pen, camera, pose, theme.dark);
  camera.stroke(pen, [pose.centre, onGround(pose.centre)], faint(ink, 0.16));
  paintTarget(pen, camera, flight, time, ink);
  paintAim(pen, camera, flight, time, colours, ink);

  const ghosts = (extra.rivals ?? []).map(({ label, role, data }) => [new Flight(data), colours[role], label]);
  if (earlier) ghosts.push([earlier, theme.dark ? "#aab4cc" : "#66728c", earlier.label]);
  ghosts.forEach(([ghost, colour, text], row) => {
    paintTrail(pen, camera, ghost, time, () => colour, { width: 2, dash: [2, 4] });
    paintOutline(pen, camera, poseOf(ghost, time, camera), colour, { text, row });
  });

  const hit = (newest, oldest) =>
    impacts.some(([at]) => at <= time && at > oldest - RED_FOR_S && at < newest + RED_FOR_S);
  paintTrail(pen, camera, flight, time, (...span) => (hit(...span) ? colours.bad : colours.actual), { shadow: ink });
  const limits = mpc ? paintPlan(pen, camera, pose, mpc, time, colours.fourth) : [];
  paintForces(pen, camera, pose, flight, time, colours);
  paintCraft(pen, camera, pose, flight, time, theme.dark, colours.bad);
  const belief = beliefOf(flight);
  if (belief) paintBelief(pen, camera, pose, poseOf(belief, time, camera), ink);
  const windy = paintWind(pen, camera, pose, flight, time, colours.wind);
  paintGust(pen, camera, pose, flight, time, colours.wind, ink);

  const isSmall = !captioned && innerWidth <= 640; // There the camera's buttons are in the key's place.
  if (title && !isSmall) paintTitle(pen, camera, title, ink, isFirst);
  if (!isFirst) return;
  paintDial(pen, camera, flight, time, colours, theme);
  const key = [
    ["thrust", colours.thrust],
    ["gravity", colours.gravity],
    ["correction", colours.correction],
  ];
  if (mpc) key.push(["MPC plan", colours.fourth]);
  if (windy) key.push(["wind", colours.wind]);
  const magnified =
    pose.magnified > 1.05 ? ` · craft drawn ${pose.magnified.toFixed(pose.magnified < 3 ? 1 : 0)}× size` : "";
  if (!isSmall) paintKey(pen, camera, key, title ? "" : `1 m grid${magnified}`, ink);
  paintBanner(pen, camera, banner(flight, time, limits, colours), theme.font);
  if (captioned) paintCaption(pen, flight, time, theme);
}

/** The flight as the estimator has it, if there is one. */
function beliefOf(flight) {
  if (!flight.signals.estimate_x) return null;
  const pose = ["x", "y", "z", "qw", "qx", "qy", "qz"].map((name) => [name, flight.signals[`estimate_${name}`]]);
  return new Flight({ ...flight, signals: Object.fromEntries(pose) });
}

/** It lies over the craft, which would often hide it, and its name hangs clear of both. */
function paintBelief(pen, camera, pose, believed, ink) {
  camera.stroke(pen, [pose.centre, believed.centre], faint(ink, 0.8), 1.5, { dash: [3, 4] });
  paintOutline(pen, camera, believed, ink);
  const [x, y] = camera.project(believed.centre);
  const foot = y + 0.9 * believed.reach * camera.scale(believed.centre);
  Object.assign(pen, { fillStyle: faint(ink, 0.9), textAlign: "left" });
  pen.fillRect(x + 8, y + 4, 1, foot - y - 4);
  pen.fillText("thinks it is here", x + 12, foot);
}

function banner(flight, time, limits, colours) {
  const failure = flight.events.findLast(
    (event) => event.kind === "failure" && event.time <= time + 1e-6 && time < event.time + 1.2,
  );
  if (failure) return [failure.label, colours.bad];
  const lost = flight.scene.failure;
  if (lost && lost.time <= time && time < lost.time + 1.2) return [`M${lost.motor} stops`, colours.bad];
  const lasting = flight.events.find((event) => event.time <= time && time < event.time + event.lasts);
  if (lasting) return [lasting.label, colours.bad];
  if (limits.includes("failed")) return ["MPC solve failed: clipped LQR", colours.bad];
  return limits.length ? [`MPC limit: ${limits.join(", ")}`, colours.fourth] : null;
}

function paintTitle(pen, { width, height }, title, ink, isFirst) {
  Object.assign(pen, { textAlign: "right", fillStyle: faint(ink, 0.85) });
  pen.fillText(title, width - 14, height - 16);
  if (!isFirst) pen.fillRect(0, 0, 1, height);
}

function paintKey(pen, { width, height }, key, note, ink) {
  let x = 14;
  pen.textAlign = "left";
  for (const [name, colour] of key) {
    pen.fillStyle = colour;
    pen.fillRect(x, height - 18, 11, 3.5);
    pen.fillStyle = faint(ink, 0.85);
    pen.fillText(name, x + 15, height - 16);
    x += pen.measureText(name).width + 26;
  }
  const fits = x + pen.measureText(note).width < width - 14;
  Object.assign(pen, { textAlign: fits ? "right" : "left", fillStyle: faint(ink, 0.65) });
  pen.fillText(note, fits ? width - 14 : 14, height - (fits ? 16 : 33));
}

function paintBanner(pen, { width }, shown, font) {
  if (!shown) return;
  const [text, colour] = shown;
  Object.assign(pen, { font: `600 13px ${font}`, textAlign: "center", fillStyle: colour });
  const [wide, top] = [pen.measureText(text).width + 24, innerWidth <= 640 ? 8 : 50];
  pen.beginPath();
  pen.roundRect((width - wide) / 2, top, wide, 26, 13);
  pen.fill();
  pen.fillStyle = "#fff";
  pen.fillText(text, width / 2, top + 13.5);
}

function paintCaption(pen, flight, time, { dark, font }) {
  Object.assign(pen, { font: `700 22px ${font}`, textAlign: "left", fillStyle: dark ? "#ffffff" : "#12203f" });
  pen.fillText("quadlab", 18, 26);
  pen.font = `500 13px ${font}`;
  pen.fillText(`${flight.scene.name} · ${flight.scene.controller} · ${time.toFixed(1)} s`, 18, 48);
}
