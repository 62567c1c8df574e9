"""Chooses the knobs that go into a capture, each from the daemon that acts on it."""

import re
from collections.abc import Mapping

from minicondor.config.knobs import KNOBS, SECTIONS

_SUBSYSTEMS = {
    "The collector and the negotiator": "negotiator",
    "The schedd and the dedicated scheduler": "schedd",
    "The defrag daemon": "negotiator",
    "Submit": "submit",
}
_SUBSYSTEM_OF = {
    knob.name.lower(): subsystem
    for section, subsystem in _SUBSYSTEMS.items()
    for knob in SECTIONS[section]
}
_BY_SHAPE = {
    "negotiator": r"(group|concurrency_limit)_.+|(?!cgroup|detected|.*_gahp_).+_limit",
    "schedd": r"(job_transform|submit_requirement)_.+|(uid|filesystem)_domain",
    # The rest of a startd's config shows in its slots' ads.
    "startd": (
        r"(want_suspend|suspend|continue|preempt|want_vacate|kill|want_hold)(_vanilla)?|is_owner"
        r"|claim_worklife|killing_timeout|(polling|update)_interval|startd_update_delay"
        r"|modify_request_expr_.+"
    ),
}
_NEVER = r"(minicondor_|sec_|allow_(?!pslot)|deny_).*|schedd_name|.*(password|secret|token).*"


def scheduling_knobs(settings: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """`settings` are by subsystem and lower-case name. The result has no subsystems' prefixes."""
    chosen = {
        key: text
        for subsystem, own in settings.items()
        for key, text in own.items()
        if _subsystem_of(key) == subsystem
    }
    transforms = " ".join(text for key, text in chosen.items() if key.startswith("job_transform_"))
    of_schedd = settings.get("schedd", {})
    for key in re.findall(r"\$\w*\((\w+)", transforms.lower()):
        if key in of_schedd:
            chosen.setdefault(key, of_schedd[key])
    return {
        KNOBS[key].name if key in KNOBS else key.upper(): chosen[key]
        for key in sorted(chosen)
        if not re.fullmatch(_NEVER, key)
    }


def _subsystem_of(key: str) -> str | None:
    shaped = (subsystem for subsystem, shape in _BY_SHAPE.items() if re.fullmatch(shape, key))
    return _SUBSYSTEM_OF.get(key) or next(shaped, None)
