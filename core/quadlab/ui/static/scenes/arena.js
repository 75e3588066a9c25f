// The arena's 3-D view: a canvas, its cameras, the sound and the snapshot.

import { clamp, element, icon, reducedMotion } from "../dom.js";
import { CAMERAS, Rig } from "./arena/camera.js";
import { paint } from "./arena/picture.js";
import { MotorSound } from "./arena/sound.js";

const SNAPSHOT = { width: 1280, height: 720, layoutWidth: 960 };

export function create(host, { colours, act }) {
  const canvas = element("canvas", { title: "Drag to look around. Ctrl + scroll zooms." });
  const pen = canvas.getContext("2d", { alpha: false });
  const [rig, sound] = [new Rig(), new MotorSound()];
  let shown, size, pressed;
  let [now, stale] = [0, true];

  const cameraButtons = CAMERAS.map((name) => element("button", { onclick: () => choose(name) }, name));
  const soundButton = element(
    "button",
    { title: "Motor sound", "aria-label": "Motor sound", "aria-pressed": false },
    icon("sound"),
  );
  const photoButton = element(
    "button",
    { title: "Save this frame as a JPEG", "aria-label": "Save picture", onclick: snapshot },
    icon("photo"),
  );
  soundButton.onclick = () => (soundButton.ariaPressed = sound.toggle());
  const overlay = element(
    "div",
    { className: "ql-overlay" },
    element("div", {}, ...cameraButtons),
    element("div", {}, soundButton, photoButton),
  );
  host.append(canvas, overlay);
  choose(CAMERAS[0]);

  function choose(name) {
    rig.choose(name);
    for (const button of cameraButtons) button.ariaPressed = button.textContent === name;
    stale = true;
  }

  canvas.onpointerdown = (down) => {
    canvas.setPointerCapture(down.pointerId);
    let last = (pressed = down);
    canvas.onpointermove = (move) => {
      rig.turn((last.clientX - move.clientX) * 0.008, (move.clientY - last.clientY) * 0.006);
      last = move;
    };
  };
  canvas.onpointerup = canvas.onpointercancel = () => (canvas.onpointermove = null);
  canvas.onclick = (click) => {
    const dragged = Math.hypot(click.clientX - pressed.clientX, click.clientY - pressed.clientY) > 5;
    if (dragged || rig.name !== "Top" || !shown.extra.takesWaypoints) return;
    const height = shown.flight.scene.waypoints.at(-1)?.[2] ?? shown.flight.signals.z[0];
    const [x, y] = rig.camera(...size).unproject(click.offsetX, click.offsetY, height);
    act("waypoint", { x, y });
  };
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // A plain wheel scrolls the page.
    event.preventDefault();
    rig.zoomBy(Math.exp(clamp(event.deltaY, -30, 30) * 0.006));
  };

  function snapshot() {
    const picture = element("canvas", { width: SNAPSHOT.width, height: SNAPSHOT.height });
    const scale = SNAPSHOT.width / SNAPSHOT.layoutWidth;
    const snapshotPen = picture.getContext("2d");
    snapshotPen.scale(scale, scale);
    paint(
      snapshotPen,
      rig.camera(SNAPSHOT.layoutWidth, SNAPSHOT.height / scale),
      { ...shown, colours, captioned: true },
      now,
    );
    picture.toBlob(
      (blob) => {
        const link = element("a", { href: URL.createObjectURL(blob), download: "quadlab-arena.jpg" });
        link.click();
        setTimeout(() => URL.revokeObjectURL(link.href), 10000);
      },
      "image/jpeg",
      0.93,
    );
  }

  function shake(energy) {
    const reach = clamp(energy / 40, 0, 8);
    const frames = [1, -0.9, 0.7, -0.5, 0.3, -0.15, 0].map((share, i) => ({
      translate: `${share * reach}px ${(i % 3 ? -0.6 : 0.6) * share * reach}px`,
    }));
    if (!reducedMotion()) host.animate(frames, 400);
  }

  return {
    update(next) {
      shown = next;
      const ratio = Math.min(devicePixelRatio, 2);
      size = [host.clientWidth, host.clientHeight];
      const [width, height] = size.map((length) => Math.round(length * ratio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      pen.setTransform(ratio, 0, 0, ratio, 0, 0);
      rig.frame(shown);
      stale = true;
    },
    draw(time, playing, visible) {
      sound.follow(shown.flight, time, playing);
      const impact = playing && shown.flight.scene.impacts.find(([at]) => now < at && at <= time);
      if (impact) shake(impact[1]);
      const moved = rig.follow(shown.flight, time);
      stale ||= moved || time !== now;
      now = time;
      if (!visible || !stale) return;
      paint(pen, rig.camera(...size), { ...shown, colours }, time);
      stale = false;
    },
    destroy: () => sound.close(),
  };
}
