// How the picture says that it can be tapped, and answers a tap before the server does.

import { faint, reducedMotion } from "../../dom.js";

const RIPPLE_MS = 500;

function circle(pen, x, y, radius, colour, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

/** A newcomer is beckoned by a ring in the empty part of the picture. One who is at work gets a line in the corner. */
export function paintInvitation(pen, [width, height], { extra, theme }, colour, time) {
  const verb = matchMedia("(pointer: coarse)").matches ? "Tap" : "Click";
  const isSmall = width < 500;
  Object.assign(pen, { textBaseline: "middle", fillStyle: theme.dark ? "#e9efff" : "#1b2a4a" });
  if (!extra.beckons) {
    Object.assign(pen, { font: `600 12px ${theme.font}`, textAlign: "left", globalAlpha: 0.7 });
    pen.fillText(`${verb} to send it there`, isSmall ? 10 : 14, isSmall ? 48 : 62);
    pen.globalAlpha = 1;
    return;
  }
  const [x, y] = [Math.max(0.2 * width, 68), 0.36 * height];
  const pulse = reducedMotion() ? 0.4 : (time / 1.25) % 1;
  Object.assign(pen, { font: `600 ${isSmall ? 13 : 15}px ${theme.font}`, textAlign: "center" });
  pen.fillText(`${verb} anywhere`, x, y + 40);
  pen.fillText("to fly there", x, y + 57);
  circle(pen, x, y, 4, colour, 8);
  circle(pen, x, y, 12 + 16 * pulse, faint(colour, 1 - pulse), 3);
}

/** Returns whether it is still spreading. */
export function paintRipple(pen, { offsetX, offsetY, moment }, colour) {
  const share = (performance.now() - moment) / RIPPLE_MS;
  if (share < 1) circle(pen, offsetX, offsetY, reducedMotion() ? 16 : 6 + 26 * share, faint(colour, 1 - share), 3);
  return share < 1;
}
