"""The home page: what this is, and where to start."""

import streamlit as st

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.ui import site
from quadlab.ui.teaser import show_teaser

PATH = {
    "integrators": "What a time step does to physics.",
    "altitude": ":blue-badge[Start here] P, I and D on a single axis.",
    "cascade": "To move sideways, first tilt.",
    "mixer": "From torques to the motors.",
    "fusion": "GPS, an accelerometer and a Kalman filter.",
    "sim-to-real": "Gains that survive lag, delay and noise.",
    "arena": "All of it at once, in 3-D.",
}

site.enter(__file__)
hero = st.container(key="ql-hero")
with hero.container():
    st.title("Learn quadrotor control by playing with it", anchor=False)
    st.markdown("Drag the slider until the craft stops on its target.  \nThere is nothing to sign up for.")
with hero.container(key="ql-starts", gap="xsmall"):
    with st.container(key="ql-way-play", horizontal=True):
        site.page_link("challenges", "**Play** Win stars in short challenges")
        site.page_link("arena", "Fly freely in the arena")
    with st.container(key="ql-way-learn", horizontal=True):
        site.page_link("altitude", "**Learn** Start by holding a height with P, I and D")
    with st.container(key="ql-way-build", horizontal=True):
        site.page_link("kit", "**Build and tune** Pick parts, fly them here, and take the gains away")
        site.page_link("export", "Betaflight, PX4 or ArduPilot gains")
        site.page_link("log", "Tune from a log")
    with st.container(key="ql-teachers"):
        site.page_link("assignment", "Teaching? Set an assignment")

st.subheader("The labs, one idea at a time", anchor=False)
with st.container(key="ql-path", horizontal=True):
    for name, idea in PATH.items():
        with st.container(border=True, gap=None):
            st.image(site.STATIC / "cards" / f"{name}.svg", width="stretch")
            site.page_link(name, f"**{site.plain(site.PAGE_TITLES[name])}**")
            st.caption(idea)

with hero:  # Last, because it takes longest.
    show_teaser()
