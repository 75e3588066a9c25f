"""The site: widgets, URL state and the player. Only this package imports Streamlit."""

import os

# Our matrices are small: handing them to BLAS threads takes longer than multiplying them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Streamlit uses pandas if it finds it in sys.modules, even while another visitor's thread is still loading
# it. Every page waits for this module, so pandas is whole before any of them runs.
import pandas  # noqa: F401
