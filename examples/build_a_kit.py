"""Price a build with a payload, and see how long it should hover."""

import quadlab

kit = quadlab.build_kit("research-x500", payload_g=300)
print(kit.verdict)
print(kit.bill[["name", "quantity", "total_usd"]])
hover = kit.ranges["hover_min"]
print(f"${kit.total_usd:,.2f} in all. It should hover for {hover['low']:.0f} to {hover['high']:.0f} minutes.")
