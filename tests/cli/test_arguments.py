import pytest

from minicondor.cli.arguments import make_parser
from minicondor.errors import UserError


@pytest.mark.parametrize("words", ["up -c", "run --slots", "sim busy-slot -c"])
def test_an_empty_name_does_not_stand_for_the_current_folder(words):
    with pytest.raises(UserError, match="the name is empty"):
        make_parser().parse_args([*words.split(), ""])
