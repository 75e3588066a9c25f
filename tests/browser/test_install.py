import os
import subprocess
import sys
import zipfile

from tests.serving import serve
from tests.support import ROOT


def test_a_built_wheel_serves_the_same_site_away_from_the_checkout(visit, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site-packages")
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"quadlab"}

    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")}}
    where = "from quadlab.cli.serve import entry_script; print(entry_script())"
    assert str(tmp_path) in subprocess.check_output([sys.executable, "-c", where], text=True, **away)
    with serve(**away) as (address, _):
        visitor = visit("arena?vehicle=whoop-75", address=address)
        assert visitor.metric("Phase margin").endswith("°")
        theme = "getComputedStyle(document.querySelector('.ql-player')).getPropertyValue('--st-primary-color')"
        assert visitor.page.evaluate(theme) == "#2563eb"
        visitor.finish_loading()
