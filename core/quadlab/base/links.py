"""Links to the site's pages, for files and messages."""

import os

LOCAL_SITE = "http://localhost:8501"


def link(page: str, query: str = "", site: str | None = None) -> str:
    """Away from the site, its address is the environment's QUADLAB_URL, or else that of a local `quadlab`."""
    site = site or os.environ.get("QUADLAB_URL") or LOCAL_SITE
    return f"{site.rstrip('/')}/{page}" + (f"?{query}" if query else "")
