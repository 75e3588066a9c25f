"""The site's entry point: `streamlit run streamlit_app.py`."""

from pathlib import Path

from quadlab.ui.app import navigate

navigate(Path(__file__).parent / "pages")
