"""Tune a kit, look at its margins, and save the tune."""

import quadlab

tune = quadlab.tune(quadlab.build_kit("research-x500", payload_g=300), style="balanced")
print(tune.gains)
for loop, margins in tune.margins.items():
    print(f"{loop}: {margins['phase_margin_deg']:.0f} degrees of phase margin")

tune.save("pid-gains.json")
print("The saved tune is the same:", quadlab.Tune.load("pid-gains.json") == tune)
