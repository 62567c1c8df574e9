"""What the pool's transforms and submit requirements do to a job, which advice must respect."""

import re

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.scheduling.transforms import apply_transforms, unmet_requirement

from .answer import Remedy
from .terms import Term
from .wording import listed

_SETS_REQUIREMENTS = re.compile(r"^\s*set\s+requirements\b.*|set_requirements\s*=[^;]*", re.M)


def transforms(config: Config) -> dict[str, str]:
    """The text of each transform, by its knob. `config` is the schedd's."""
    knobs = (f"JOB_TRANSFORM_{name}" for name in config.names("JOB_TRANSFORM_NAMES"))
    return {knob: found.raw for knob in knobs if (found := config.definition(knob))}


def is_from_transform(clause: Term, config: Config) -> bool:
    """Whether a statement of a transform that sets Requirements has all the clause's names."""
    names = clause.expr.references()
    added = _SETS_REQUIREMENTS.findall("\n".join(transforms(config).values()).lower())
    return bool(names) and any(names <= set(re.findall(r"\w+", text)) for text in added)


def as_allowed(remedy: Remedy, job: Ad, config: Config) -> Remedy:
    """The advice, or in its place the rule that would undo it or refuse the changed job."""
    if not remedy.edits:
        return remedy
    changed = Ad(remedy.edits, job)
    try:
        apply_transforms(changed, config, warn=lambda text: None)
        unmet = unmet_requirement(changed, config, warn=lambda text: None)
    except UserError:  # A real pool's transform may be beyond us.
        return remedy
    edits = remedy.edits.items()
    if undone := [n for n, value in edits if n != "Requirements" and changed.get(n) != value]:
        return Remedy(f"Ask whoever runs the pool: its JOB_TRANSFORM sets {listed(undone)}.")
    if unmet:
        return Remedy(f"Ask whoever runs the pool: {unmet[0]} refuses the job that would match.")
    return remedy
