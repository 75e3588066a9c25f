"""Links to the site's pages: writing them for files and messages, and reading those that people hand back."""

import os
from urllib.parse import parse_qsl, unquote, urlsplit

from quadlab.base.params import InputError, Pairs, quoted

LOCAL_SITE = "http://localhost:8501"
LONGEST_LINK = 65_536  # characters
MOST_KEYS = 200
_TRACKING_PREFIXES = ("utm_", "fbclid", "gclid")  # added to links by other sites
_EMBEDDING = ("embed", "embed_options")  # Streamlit's own


def link(page: str, query: str = "", site: str | None = None) -> str:
    """Away from the site, its address is the environment's QUADLAB_URL, or else that of a local `quadlab`."""
    site = site or os.environ.get("QUADLAB_URL") or LOCAL_SITE
    return f"{site.rstrip('/')}/{page}" + (f"?{query}" if query else "")


def read_link(text: str) -> tuple[str, Pairs]:
    """The page that a link names, and its keys and values in order. Nothing is fetched.

    The link may be a whole address, with any host and path prefix, or just `altitude?kp=5`. The page is the last part
    of its path, and empty if there is none. Keys for tracking and embedding are left out. Raises InputError for what
    is too long, or cannot be an address.
    """
    if len(text) > LONGEST_LINK:
        raise InputError(f"a link has at most {LONGEST_LINK:,} characters")
    bare = text.strip().replace("&amp;", "&")  # as copied from a page's source
    if bare[:1] + bare[-1:] in ("<>", '""', "''"):  # as mail and spreadsheets wrap it
        bare = bare[1:-1].strip()
    try:
        parts = urlsplit(bare)
    except ValueError:
        raise InputError(f"{quoted(text)} is not a link") from None
    pairs = without_tracking(parse_qsl(parts.query, keep_blank_values=True))
    if len(pairs) > MOST_KEYS:
        raise InputError(f"a link has at most {MOST_KEYS} keys")
    return unquote(parts.path.rstrip("/").rpartition("/")[2]), pairs


def without_tracking(pairs: Pairs) -> Pairs:
    """The pairs of a query that are meant for the page itself."""
    return [pair for pair in pairs if not pair[0].startswith(_TRACKING_PREFIXES) and pair[0].lower() not in _EMBEDDING]
