import json
import re
import shlex

import numpy as np
import pytest

from layerloom.cli.main import main
from tests.tables.helpers import CASES, as_text, noise, public


def inspect(capsys, *words):
    assert main(["inspect", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_penguins(capsys):
    facts = inspect(capsys, public("penguins.csv"), "--target", "species")
    columns = {column["name"]: column for column in facts["columns"]}
    assert facts["rows"] == 344
    assert columns["body_mass_g"]["mean"] == pytest.approx(4201.754)
    assert (columns["sex"]["missing"], columns["sex"]["levels"]) == (11, ["female", "male"])


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.glob("[a-z]*")))
def test_every_case_is_described(capsys, case):
    assert inspect(capsys, CASES / case)["rows"] in (3, 5)


def test_options_override_guesses(capsys, tmp_path):
    (tmp_path / "t.csv").write_bytes("x\nцена:b\n1.000:7\n2.000:-1\n".encode("cp1251"))
    words = "--encoding cp1251 --separator : --skip-rows 1 --decimal comma --kind b=category"
    price, b = inspect(capsys, tmp_path / "t.csv", *words.split(), "--missing", "b=-1")["columns"]
    assert (price["name"], price["mean"], b["levels"]) == ("цена", 1500, ["7"])


def test_the_options_that_findings_suggest_work(capsys, tmp_path):
    columns = noise(100)
    columns |= {"twice y": columns["y"] * 2, "a": np.where(columns["a"] > 1, -999, columns["a"])}
    (tmp_path / "t.csv").write_text(as_text(columns))
    assert main(["inspect", str(tmp_path / "t.csv"), "--target", "y"]) == 0
    options = shlex.split(" ".join(re.findall(r": (--.*)\]", capsys.readouterr().out)))
    facts = inspect(capsys, tmp_path / "t.csv", "--target", "y", *options)
    assert facts["columns"][0]["missing"] > 0 and facts["columns"][-1]["role"] == "ignored"


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--target nope", '"nope"'), ("--ignore nope", '"nope"'), ("--kind zip=big", "--kind"),
     ("--test-fraction 2", "--test-fraction"), ("--encoding nope", "nope")],
)  # fmt: skip
def test_bad_options_are_refused(capsys, words, cause):
    assert main(["inspect", str(CASES / "text-stays-text.csv"), *words.split()]) == 1
    assert cause in capsys.readouterr().err
