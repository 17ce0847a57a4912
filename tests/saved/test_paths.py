import json
from pathlib import Path

import pytest

QUICK = "--method search --seed 1 --restarts 2"


def test_nothing_that_is_written_names_the_folder(run):
    here = Path.cwd().as_posix()
    Path("out").mkdir()
    for command in (
        f"fit {here}/votes.csv -k 2,2 {QUICK} --out out/fit.json --report out/fit.html",
        f"sweep votes.csv -k 2:3,2 {QUICK} --out out/sweep.json --save-suggested out/best.json",
        f"alpha votes.csv -k 2,2 {QUICK} --out out/alpha.json",
        f"refine fit.json -k 2,2 {QUICK} --out out/refined.json",
        "judge fit.json --shuffles 0 --runs 0 --out out/judged.json --units out/units.csv",
        f"compare {here}/out/fit.json fit.json --out out/compared.json --plot out/flows.svg",
    ):
        assert "private" not in run(f"{command} --json")
    run("export fit.json --partition out/p.csv --permuted out/m.csv --network out/n.graphml")
    assert [file.name for file in Path("out").iterdir() if b"private" in file.read_bytes()] == []
    sweep, path = (json.loads(Path(f"out/{name}.json").read_text()) for name in ("sweep", "alpha"))
    for fit in (sweep["fits"][0], path["stretches"][0]["fit"]):
        assert fit["provenance"]["path"] == "../votes.csv"


@pytest.mark.parametrize("printed", [False, True])
def test_a_moved_folder_keeps_its_data(run, tmp_path, monkeypatch, printed):
    Path("out").mkdir()
    text = run(f"fit votes.csv -k 2,2 {QUICK} --json --out out/fit.json")
    if printed:
        Path("out/fit.json").write_text(text)
    monkeypatch.chdir(tmp_path)
    Path("private").rename("moved")
    assert "2 (10.0%) break it" in run("judge moved/out/fit.json --shuffles 0 --runs 0")
