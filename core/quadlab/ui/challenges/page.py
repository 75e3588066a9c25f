"""The list of challenges, and one of them in play."""

from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from quadlab.base.links import link
from quadlab.base.params import LONGEST_VALUE, unknown
from quadlab.labs.address import PIN_KEY
from quadlab.labs.challenges import CHALLENGES
from quadlab.labs.challenges.challenge import MOST_STARS, Challenge
from quadlab.ui import site, widgets
from quadlab.ui.browser import Message, mount
from quadlab.ui.lab_page import LabPage
from quadlab.ui.stages import stage_of

PAGE, PLAY_KEY = "challenges", "play"
_STYLE = f"<style>{(Path(__file__).parent / 'challenges.css').read_text(encoding='utf-8')}</style>"


def show_page() -> None:
    st.html(_STYLE)
    name = st.query_params.get(PLAY_KEY)
    if name in CHALLENGES:
        _play(CHALLENGES[name])
    else:
        _list(name)


def _link_to(challenge: Challenge, label: str, **more: str) -> None:
    site.page_link(PAGE, label, urlencode({PLAY_KEY: challenge.name}), **more)


def _list(asked_for: str | None) -> None:
    site.heading("Challenges", "From easy to hard. Each takes a few sliders and a minute or two.")
    if asked_for is not None:
        st.warning(site.sentence(f"The link names an {unknown('challenge', asked_for, CHALLENGES)}"))
    with st.container(key="ql-challenges"):
        for number, challenge in enumerate(CHALLENGES.values(), 1):
            with st.container(border=True, gap=None):
                st.image(site.STATIC / "cards" / "challenges" / f"{challenge.name}.svg", width="stretch")
                _link_to(challenge, f"**{number}\\. {challenge.title}**")
                st.caption(challenge.aim)
                mount("stars", f"stars-{challenge.name}", {"names": [challenge.name]})
    mount("stars", "ql-all-stars", {"names": list(CHALLENGES)})


def _play(challenge: Challenge) -> None:
    page = LabPage(challenge.game, begin=False, place={PLAY_KEY: challenge.name})
    site.heading(challenge.title, f"{challenge.aim} {challenge.small_print}")
    page.begin()
    if page.pinned and (to_beat := page.pinned.metrics["score"]) is not None:
        dare = f"Beat your friend's **{challenge.score.show(to_beat)}**. Their flight is the ghost."
        page.notices.markdown(f":blue-badge[A dare] {dare}")
    with st.container(key=f"ql-challenge-{challenge.name}"):  # Another challenge's picture then starts afresh.
        picture, controls = page.stage()
    with picture:
        _scoreboard(challenge, page)
        stage = stage_of(challenge.task.lab, page.run)
        stage = stage if challenge.has_curve else stage._replace(curves=lambda run: ())
        judged = ("score", *(limit.metric for limit in challenge.rules))
        page.player(stage._replace(metrics=judged, readouts=(), pinned_as="friend"))
    with controls:
        page.controls(*challenge.sliders)
        _words(challenge, page)
        _ways_on(challenge, page)


def _scoreboard(challenge: Challenge, page: LabPage) -> None:
    def restore(message: Message) -> None:
        if isinstance(answer := message.get("answer"), str) and len(answer) <= LONGEST_VALUE:
            page.state.replace(dict(parse_qsl(answer)), restart=True)

    metrics = page.run.metrics
    data = {
        "name": challenge.name,
        "metric": challenge.score._asdict(),
        "ruled": [
            {"name": name, "value": metrics[name], **challenge.game.metrics[name]._asdict()}
            for name, *_ in challenge.rules
        ],
        "bars": challenge.bars,
        "score": metrics["score"],
        "stars": metrics["stars"],
        "fault": page.run.scene["aim"]["fault"],
        "answer": _answer(page),
        "isPlayed": page.state.has_moved,  # An answer that came in a link is not the visitor's own.
        "friend": page.pinned and {"score": page.pinned.metrics["score"]},
    }
    mount("scoreboard", "ql-scoreboard", data, restore)


def _answer(page: LabPage) -> str:
    """It names every slider, so that it keeps its meaning if a starting value changes."""
    return page.params.as_query(vars(page.params))


def _words(challenge: Challenge, page: LabPage) -> None:
    """The hint until the first star, and the explanation from then on. It opens by itself at the last star."""
    stars = page.run.metrics["stars"]
    with st.container():
        if stars < MOST_STARS:
            st.expander("Hint", type="compact").markdown(challenge.hint)
        if stars:
            is_won = stars == MOST_STARS
            with st.container(border=True) if is_won else st.expander("Why it works", type="compact"):
                st.markdown(f"{'**Why it works.** ' * is_won}{challenge.why}")
                lab = "the arena" if challenge.lab == "arena" else f"lab {site.PAGE_TITLES[challenge.lab]}"
                site.page_link(
                    challenge.lab, f"Open this flight in {lab}", page.run.params.query(), icon=":material/science:"
                )
                st.caption("It is judged there by how closely it follows its target, and not by this score.")


def _ways_on(challenge: Challenge, page: LabPage) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        score = page.run.metrics["score"]
        with st.popover("Challenge a friend", icon=":material/send:", disabled=score is None):
            query = urlencode({PLAY_KEY: challenge.name, PIN_KEY: _answer(page)})
            st.markdown(f"This link dares them to beat **{challenge.score.show(score)}**, against your ghost.")
            widgets.link_to_copy(link(PAGE, query, site.address()), "friend")
        start_again = partial(page.state.replace, {}, restart=True, by="Reset")
        st.button("Reset", icon=":material/restart_alt:", on_click=start_again, type="tertiary")
        page.state.show_undo()
    with st.container(horizontal=True, horizontal_alignment="distribute", key="ql-onward"):
        site.page_link(PAGE, "All challenges", icon=":material/grid_view:")
        order = list(CHALLENGES.values())
        for following in order[order.index(challenge) + 1 :][:1]:
            _link_to(following, f"Next: {following.title}", icon=":material/arrow_forward:", icon_position="right")
