"""Holds the docs to the code."""

import re
import shlex
from pathlib import Path
from string import Template

import pytest

import quadlab
from docs import reference
from tests.logs import writers
from tests.logs.flights import good_log, settings_in
from tests.logs.plant import RACER, betaflight_pid, fly
from tests.support import ROOT, SAMPLES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_parameter_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_contributors_tour_runs(capsys):
    exec("\n".join(blocks(ROOT / "CONTRIBUTING.md", "python")), {})
    assert "MC_ROLLRATE_P" in capsys.readouterr().out


def test_the_readmes_examples_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [line for block in blocks(PAGES[0], "sh") for line in block.splitlines() if re.match(r"quadlab \w", line)]
    assert len(lines) >= 5
    for line in lines:
        call, _, output = line.split("#")[0].partition(" > ")
        status, out, err = command(*shlex.split(call)[1:])
        assert status == 0, f"{line}: {err}"
        if output:
            (tmp_path / output.strip()).write_text(out, encoding="utf-8")
    (example,) = blocks(PAGES[0], "python")
    exec(example, {})


def follow(tour, command, capsys, after_a_step=lambda: None):
    """Run a tour's commands and code in turn. Each line of a `text` block must be one that the block before it gave.

    A line that ends in "…" is the start of one.
    """
    names, variables, given, checked = {}, {}, [], 0
    page = (ROOT / "docs" / "tours" / f"{tour}.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, names)
            given = capsys.readouterr().out.splitlines()
        elif language == "sh":
            kept = re.fullmatch(r"(\w+)=\$\((.*)\)\n", block, re.DOTALL)  # as in LINK=$(quadlab …)
            line = Template(kept[2] if kept else block).safe_substitute(variables).replace("\\\n", "")
            call, _, output = line.partition(" > ")
            status, out, err = command(*shlex.split(call)[1:])
            assert status == 0, f"{block}: {err}"
            if kept:
                variables[kept[1]] = out.strip()
            if output:
                Path(output.strip()).write_text(out, encoding="utf-8")
            given = (err + out).splitlines()
            after_a_step()
        else:
            for line in block.splitlines():
                pattern = re.escape(line.removesuffix("…")) + ".*" * line.endswith("…")
                assert any(re.fullmatch(pattern, one.rstrip()) for one in given), "\n".join([line, "is not in", *given])
                checked += 1
    assert checked


@pytest.mark.parametrize("tour", ["student", "builder", "researcher"])
def test_a_tour_gives_the_outputs_that_it_shows(tour, command, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(tour, command, capsys)


def test_the_pilots_tour_gives_the_outputs_that_it_shows(command, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("monday.bbl").write_bytes(good_log("betaflight"))
    Path("diff-all.txt").write_bytes((SAMPLES / "betaflight-simulated-racer.txt").read_bytes())

    def fly_the_new_tune():
        if Path("tune.txt").exists() and not Path("tuesday.bbl").exists():
            new = settings_in(Path("tune.txt").read_text(encoding="utf-8"))
            roll = betaflight_pid(new["p_roll"], new["i_roll"], new["d_min_roll"])
            yaw = betaflight_pid(new["p_yaw"], 2.5 * new["i_yaw"], 0)
            header = {
                "rollPID": "{p_roll},{i_roll},{d_roll}".format(**new),
                "yawPID": "{p_yaw},{i_yaw},0".format(**new),
                "d_min": "{d_min_roll},34,0".format(**new),
            }
            flown = fly(RACER._replace(pids=(roll, RACER.pids[1], yaw)), seed=1)
            Path("tuesday.bbl").write_bytes(writers.blackbox(flown, header=header))

    follow("pilot", command, capsys, fly_the_new_tune)


@pytest.mark.slow
def test_the_lecturers_tour_gives_the_outputs_that_it_shows(command, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    follow("lecturer", command, capsys)


def test_the_command_in_the_assignments_manual_runs(command):
    (line,) = blocks(ROOT / "docs/assignments.md", "sh")
    status, _, findings = command(*shlex.split(line.replace("\\\n", ""))[1:])
    assert status == 0 and findings.startswith("Every student in the sample has a solution")


def test_the_exercise_in_explore_can_be_solved_and_by_no_preset():
    (written,) = re.findall(
        r"^/altitude\?.*goal=([^&\n]*)", (ROOT / "docs/explore.md").read_text("utf-8"), re.MULTILINE
    )
    found = quadlab.assign("altitude", written, "kp,ki,kd").survey
    assert found["solvable"]["passed"] and not any(share["passed"] for share in found["presets"].values())
