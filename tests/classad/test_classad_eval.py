"""The classad_eval tool."""

import pytest

from minicondor.errors import UserError
from minicondor.tools.classad_eval import main


def test_the_ad_is_printed_when_it_has_changed_until_quiet(capsys):
    assert main(["a = 1; b = a + 1", "b", "a", "[a = 5]", "-quiet", "b"], None) == 0
    assert capsys.readouterr().out == "[ a = 1; b = a + 1 ]\n2\n1\n6\n"


def test_ads_come_from_files(tmp_path, capsys):
    job, slot = tmp_path / "job", tmp_path / "slot"
    job.write_text("{\n[ Fits = Memory > 1 ]\n}\n")
    slot.write_text("Memory = 2\nCpus = 1\n")
    main(["-quiet", "-file", str(job), "-target-file", str(slot), "Fits"], None)
    assert capsys.readouterr().out == "true\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1 +"], "neither an ad nor an expression: expected a value"),
        (["-file"], "-file needs a file name"),
        (["-file", "absent.ad"], "cannot read absent.ad"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        main(arguments, None)
