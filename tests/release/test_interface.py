"""What each release offered is still there. scripts/store_interface.py made the lists."""

import inspect
import runpy
import shutil
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

HERE = Path(__file__).parent
SCRIPT = runpy.run_path(str(HERE.parents[1] / "scripts" / "store_interface.py"))


def recorded(kind):
    lines = (line for file in sorted(HERE.glob("*.txt")) for line in file.read_text().splitlines())
    found = (line.split(" ", 1)[1].partition(":") for line in lines if line.split()[0] == kind)
    cases = [pytest.param(subject, words.split(), id=subject) for subject, _, words in found]
    assert cases, f"no release lists a {kind}"
    return cases


@pytest.mark.parametrize(("tool", "flags"), recorded("tool"))
def test_each_form_of_a_tools_flags_means_what_it_did(tool, flags):
    assert shutil.which(tool)
    module = import_module(f"minicondor.tools.{tool.removeprefix('mc_')}")
    for word in flags:
        shortest, _, rest = word.rstrip("=").partition("|")
        for letters in range(len(rest) + 1):
            typed = shortest + rest[:letters]
            flag = next((each for each in module.COMMAND.flags if each.answers_to(typed)), None)
            assert flag, f"-{typed} is gone"
            # Two of a release's flags may have shared a short form. The first has it.
            meant = next(each for each in flags if begins(typed, each))
            assert flag.answers_to(meant.replace("|", "").rstrip("=")), f"-{typed} has changed"
            assert len(flag.values.split()) == meant.count("="), f"-{typed} takes other values"


def begins(typed, word):
    return typed.startswith(word.partition("|")[0]) and word.replace("|", "").startswith(typed)


@pytest.mark.parametrize(("subcommand", "flags"), recorded("subcommand"))
def test_a_subcommand_has_its_flags(subcommand, flags):
    assert set(flags) <= set(SCRIPT["subcommand_flags"](subcommand))


@pytest.mark.parametrize(("owner", "names"), recorded("names"))
def test_a_module_or_class_has_its_names(owner, names):
    found = resolve_name(owner)
    assert [name for name in names if name not in dir(found) and not hasattr(found, name)] == []


@pytest.mark.parametrize(("function", "words"), recorded("call"))
def test_a_function_takes_the_arguments_that_it_did(function, words):
    signature = inspect.signature(resolve_name(function))
    names = [word.rstrip("=") for word in words]
    in_order = names[: names.index("*")] if "*" in names else names
    assert list(signature.bind_partial(*in_order).arguments)[: len(in_order)] == in_order
    signature.bind(**{name: None for name in names if name != "*"})
    signature.bind(**{word: None for word in words if word.isidentifier()})


@pytest.mark.parametrize(("what", "names"), recorded("list"))
def test_knobs_commands_and_profiles_keep_their_names(what, names):
    assert set(names) - set(SCRIPT["listed"](what)) == set()


@pytest.mark.parametrize(("command", "keys"), recorded("json"))
def test_json_has_its_keys(command, keys):
    assert set(keys) <= set(SCRIPT["json_keys"](command))
