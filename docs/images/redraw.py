"""Redraw the manual's pictures: `python docs/images/redraw.py [FOLDER OF UN VOTES]`."""

import contextlib
import io
import shlex
import sys
import tempfile
from pathlib import Path

from PIL import Image

from blockfit.cli import main

COMMANDS = """
fit example:supreme-court -k 3,5 --seed 1 --out court.json --plot court.png
plot court.json --kind image --out image.png
plot court.json --kind graph --no-units --out graph.png
confidence court.json --seed 1 --plot co-membership.png
sweep example:supreme-court -k 2:5,3:5 --method search --seed 1 --plot sweep.png
alpha example:supreme-court -k 3,5 --seed 1 --plot alpha.png
fit example:senate -k 3,4 --seed 1 --out senate.json
plot senate.json --size 16.5 14 --out senate.png
view nominate example:senate --clusters senate.json --plot nominate.png
votes {un} --preset time1 --out time1.csv
votes {un} --preset time2 --out time2.csv
fit time1.csv -k 7,7 --method search --seed 1 --out time1.json --plot time1.png
fit time2.csv -k 7,7 --method search --seed 1 --out time2.json
compare time1.json time2.json --titles "Time 1" "Time 2" --plot flows.png
view map time1.csv --clusters time1.json --plot map.png
track {un} --since 1975 --until 2019 --every 5y -k 5,8 --seed 1 --name Russia=East \
    --name Norway=West --plot tracking.png
"""

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    un = shlex.quote(str(Path(sys.argv[1]).resolve())) if sys.argv[1:] else "un"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for command in COMMANDS.format(un=un).strip().splitlines():
            with contextlib.redirect_stdout(io.StringIO()):
                if status := main(shlex.split(command)):
                    sys.exit(status)
        for path in Path().glob("*.png"):
            # Half the dots and a palette, which is enough for a screen and keeps the files small.
            with Image.open(path) as picture:
                small = picture.convert("RGB").reduce(2).quantize(256, Image.Quantize.FASTOCTREE)
            small.save(folder / path.name, optimize=True)
