// A run as the server sent it, readable at any time.

import { clamp } from "./dom.js";

export class Flight {
  /** Has duration and dt (s), signals (arrays by name), events, and scene (whatever else the lab sends). */
  constructor(sent) {
    Object.assign(this, sent);
    this.samples = Object.values(this.signals)[0]?.length ?? 1;
  }

  /** The last sample at or before a time. */
  index(time) {
    return clamp(Math.floor(time / this.dt + 1e-6), 0, this.samples - 1);
  }

  /** A signal's value, interpolated. */
  at(name, time) {
    const values = this.signals[name];
    const before = this.index(time);
    const after = Math.min(before + 1, this.samples - 1);
    return values[before] + (values[after] - values[before]) * clamp(time / this.dt - before, 0, 1);
  }
}
