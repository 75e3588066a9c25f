"""Check a Betaflight tune, raise its roll P by a tenth, and write that with a file that undoes it."""

from pathlib import Path

import quadlab

# In real use, this file is the output of `diff all` in Betaflight's command line.
Path("diff.txt").write_text("# Betaflight / STM32F405 (S405) 4.5.1\nprofile 0\nset p_roll = 40\n")

flown = quadlab.import_settings("diff.txt", vehicle="freestyle-5in")
print(flown)

firmer = flown.replace(roll_kp=1.1 * flown.gains["roll_kp"])
export = quadlab.export(firmer, to="betaflight", current="diff.txt")
print(*export.warnings, sep="\n")
Path(export.file_name).write_text(export.text)
Path("undo.txt").write_text(export.undo)
print([line for line in export.text.splitlines() if line.startswith("set p_")])
