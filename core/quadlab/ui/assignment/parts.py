"""What the student's side and the teacher's both show."""

import streamlit as st

from quadlab.ui import site

NOT_SECRET = "Hidden is not secret: quadlab is open source, so anyone can work out what an ID draws."


def show_error(error: object) -> None:
    st.error(site.sentence(f"This cannot be used: {error}"), icon=":material/cancel:")
