"""Find the X500 that hovers longest with 300 g aboard, for at most $1,000."""

import quadlab

found = quadlab.best_kits("research-x500", best="hover", budget=1000, payload_g=300)
print(found["verdict"])
for kit in found["kits"][:3]:
    print(f"{kit['hover_min']} min for ${kit['total_usd']:,.0f}: {kit['parts']}")

print(quadlab.build_kit("research-x500", **found["kits"][0]["settings"]).link)
