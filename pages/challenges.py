"""The challenges."""

import quadlab.ui  # noqa: F401 (It must load before the rest.)
from quadlab.ui import site
from quadlab.ui.challenges.page import show_page

site.enter(__file__)
show_page()
