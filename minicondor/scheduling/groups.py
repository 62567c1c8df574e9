"""The accounting groups that a config names, as a tree, and the group of each submitter."""

from dataclasses import dataclass, field

from minicondor.config import Config

ROOT = "<none>"
"""The group of whoever is in no other."""


@dataclass(eq=False, slots=True)
class Group:
    name: str
    parent: "Group | None" = None
    configured: float = 0.0
    """Its quota: a weight of slots if it is static, and otherwise a fraction of its parent's."""
    is_static: bool = False
    accepts_surplus: bool = True
    autoregroups: bool = False
    """Its jobs also compete as if they were in no group."""
    factor: float = 0.0
    """Its members' default priority factor, or 0 for the pool's."""
    children: list["Group"] = field(default_factory=list)

    @property
    def quota_knob(self) -> str:
        return f"GROUP_QUOTA_{'' if self.is_static else 'DYNAMIC_'}{self.name}"

    def lineage(self) -> list["Group"]:
        """The group, its parent, and so on up to the root."""
        return [self, *(self.parent.lineage() if self.parent else ())]


class Groups:
    def __init__(self, config: Config) -> None:
        """As in HTCondor, a subgroup whose parent is not listed is ignored."""
        self.root = Group(ROOT)
        self._by_name = {"": self.root}
        self._of_submitter: dict[str, Group] = {}
        for name in sorted(config.names("GROUP_NAMES"), key=_depth_then_name):
            parent = self._by_name.get(name.lower().rpartition(".")[0])
            if parent and name != ROOT and name.lower() not in self._by_name:
                group = self._by_name[name.lower()] = _read(config, name, parent)
                parent.children.append(group)
        self.all = list(self._by_name.values())
        """Parents come before their children."""
        self.are_used = len(self.all) > 1
        self.accept_surplus = config.boolean("GROUP_ACCEPT_SURPLUS")
        """Unless a group's own knob says otherwise."""
        self.root.autoregroups = any(group.autoregroups for group in self.all)

    def of(self, submitter: str) -> Group:
        """The longest listed name that the submitter's begins with, as in `physics.cms.ann@uw`."""
        if submitter not in self._of_submitter:
            name = submitter.lower().rpartition("@")[0].rpartition(".")[0]
            while name not in self._by_name:
                name = name.rpartition(".")[0]
            self._of_submitter[submitter] = self._by_name[name]
        return self._of_submitter[submitter]


def _depth_then_name(name: str) -> tuple[int, str]:
    return name.count("."), name.lower()


def _read(config: Config, name: str, parent: Group) -> Group:
    def flag(knob: str) -> bool:
        return config.boolean(f"{knob}_{name}", config.boolean(knob))

    group = Group(name, parent, is_static=bool(config.text(f"GROUP_QUOTA_{name}")))
    group.configured = max(config.number(group.quota_knob, 0), 0)
    group.accepts_surplus = flag("GROUP_ACCEPT_SURPLUS")
    group.autoregroups = flag("GROUP_AUTOREGROUP")
    group.factor = max(config.number(f"GROUP_PRIO_FACTOR_{name}", 0), 0)
    return group
