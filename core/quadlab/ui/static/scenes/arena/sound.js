// Four oscillators that follow the four rotors. A browser allows sound only after a click, so it starts switched off.

import { clamp } from "../../dom.js";

const GLIDE_S = 0.02;

export class MotorSound {
  /** Returns whether the sound is now on. */
  toggle() {
    if (this.audio) {
      this.close();
      return false;
    }
    const audio = (this.audio = new AudioContext());
    this.volume = new GainNode(audio, { gain: 0 });
    this.panner = new StereoPannerNode(audio);
    this.volume
      .connect(new BiquadFilterNode(audio, { frequency: 1400 }))
      .connect(this.panner)
      .connect(audio.destination);
    this.rotors = [0, 1, 2, 3].map((motor) => new OscillatorNode(audio, { type: "sawtooth", detune: 5 * motor }));
    for (const rotor of this.rotors) {
      rotor.connect(this.volume);
      rotor.start();
    }
    // A hidden tab gets no frames, and would hold its last note for ever.
    this.hush = () => (document.hidden ? audio.suspend() : audio.resume());
    document.addEventListener("visibilitychange", this.hush);
    return true;
  }

  follow(flight, time, playing) {
    if (!this.audio) return;
    const glide = (parameter, value) => parameter.setTargetAtTime(value, this.audio.currentTime, GLIDE_S);
    const thrusts = this.rotors.map((_, motor) => Math.max(flight.at(`motor_${motor + 1}`, time), 0));
    thrusts.forEach((thrust, motor) =>
      glide(this.rotors[motor].frequency, 80 + 350 * Math.sqrt(thrust / flight.scene.thrustMax)),
    );
    const load = thrusts.reduce((sum, thrust) => sum + thrust) / flight.scene.weight;
    glide(this.volume.gain, playing ? 0.03 * Math.min(load, 2.5) : 0);
    glide(this.panner.pan, clamp(flight.at("roll", time) / 45, -1, 1));
  }

  close() {
    document.removeEventListener("visibilitychange", this.hush);
    this.audio?.close();
    this.audio = null;
  }
}
