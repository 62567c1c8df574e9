"""The daemons of a pool, in one process, on a virtual clock."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar, cast

from minicondor import classad
from minicondor.config import Config, Host
from minicondor.config.loading import amended
from minicondor.config.user_maps import maps_of
from minicondor.daemons.kinds import DAEMONS, launch_dagman
from minicondor.errors import UserError
from minicondor.events import records
from minicondor.folder import MASTER
from minicondor.protocol.admin import Reconfig
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.master import switched_off
from minicondor.protocol.message import Refusal, Refused, Request, Unreachable
from minicondor.protocol.state import DaemonState, PoolState
from minicondor.runtime.moments import move_moments
from minicondor.runtime.roster import Role, Roster, find_daemon
from minicondor.runtime.scripts import Described
from minicondor.runtime.simulated.network import NetworkQuality
from minicondor.runtime.simulated.runtime import SimulatedRuntime
from minicondor.runtime.simulated.world import EPOCH, World, WorldState
from minicondor.runtime.state import Daemon, export, pack, unpack
from minicondor.states import StateError

R = TypeVar("R")

HOST = Host("pool.example.org", 8, 32768, "X86_64", "LINUX", ("almalinux", "9.4", "AlmaLinux 9.4"))
"""The same machine everywhere, so that a run does not depend on where it is made."""

_FOR_EVER = 1e9
_START_PATIENCE = 3600.0
"""A daemon that cannot reach the collector is never ready."""


class _Running(NamedTuple):
    role: Role
    runtime: SimulatedRuntime
    daemon: Daemon


class SimulatedPool:
    """Time stands still except inside these methods."""

    def __init__(
        self,
        config: Config,
        seed: int = 0,
        latency: float = 0.0,
        *,
        start: float | PoolState = EPOCH,
        fetch: Callable[[str], DaemonState] | None = None,
        strict: bool = False,
        origin: float | None = None,
    ) -> None:
        """`start` is the date of an empty pool, or the state of a pool to go on from.

        `fetch` gives the daemons that such a state leaves out.
        A `strict` pool encodes each message and makes each write, as a live one does.
        With `origin`, an empty pool's story is dated from then, whatever its clock reads.
        """
        state = start if isinstance(start, PoolState) else PoolState(start, {})
        origin = state.time if origin is None else origin
        empty = WorldState(origin, stepped=state.time - origin)
        world = unpack(state.world) if state.world else empty
        disk = unpack(state.disk) if state.disk else None
        self.world = World(seed, world, disk, strict=strict)
        self.world.launch_dagman = launch_dagman
        self.world.on_switch_off = self._switch_off
        self._roster = Roster(config)
        self._roster.off = set(state.off)
        self._running: dict[str, _Running] = {}
        if not state.world:
            self.world.network.set_quality(NetworkQuality(delay=latency))
        try:
            with self.sources():
                if isinstance(start, PoolState):
                    self._restore(state, fetch)
                else:
                    self._comply()
        except BaseException:
            self.close()
            raise

    @property
    def config(self) -> Config:
        return self._roster.config

    @property
    def time(self) -> float:
        """Seconds since the pool started."""
        return self.world.loop.seconds

    @contextmanager
    def sources(self) -> Iterator[None]:
        """Within this, ClassAds read the pool's clock, its random numbers and its maps."""
        with (
            classad.sources(self.world.now, self.world.random.random),
            maps_of(lambda: self.config),
        ):
            yield

    def advance_to(self, moment: float, done: Callable[[], bool] | None = None) -> bool:
        """Let time pass until `moment`. Stop sooner, and return True, if `done()` becomes true."""
        with self.sources():
            return self.world.loop.run_to(min(moment, _FOR_EVER), done)

    def call(self, request: Request[R], daemon: str | None = None, *, copy: bool = True) -> R:
        """Ask as a tool does. Without `copy`, the request and the answer are not encoded."""
        daemon = daemon or request.daemon
        with self.sources():
            if daemon == MASTER:
                return cast(R, self._roster.answer(request, self._comply))
            if daemon in self._roster.off:
                raise switched_off(daemon)
            if daemon not in self._running:
                raise Unreachable(f"cannot reach {daemon}: it is not running")
            self._travel()
            runtime = self._running[daemon].runtime
            if copy:
                answer = decode(encode(runtime.answer(decode(encode(request)))))
            else:
                answer = runtime.answer(request)
            self._travel()
        if isinstance(answer, Refusal):
            raise Refused(answer.reason)
        return cast(R, answer)

    def _travel(self) -> None:
        """Let the time pass that a tool's message takes."""
        loop = self.world.loop
        if delay := self.world.network.delay():
            loop.run_to(loop.seconds + delay)
        else:
            loop.drain()

    def find(self, name: str) -> str:
        return find_daemon(name, self._roster.roles())

    def dead(self) -> list[str]:
        """The daemons that should be running and are not, in the order in which they start."""
        return [role.name for wave in self._roster.missing(self._running) for role in wave]

    def crash_master(self) -> None:
        """Kill every daemon and job at one instant, so that none hears of another's death."""
        running, self._running = self._running, {}
        with self.sources():
            for name, each in running.items():
                each.runtime.stop()
                self._emit(records.Died(name))
            self.world.loop.drain()

    def restart_master(self) -> None:
        """Start every daemon that is dead, on the disk as it was left."""
        for name in self.dead():
            self.restart(name)

    def crash(self, name: str) -> None:
        """Kill a daemon or a node. It stays dead until `restart`."""
        name = self.find(name)
        if name in self._running:
            with self.sources():
                self._stop(name)
            self._emit(records.Died(name))

    def restart(self, name: str) -> None:
        """Start a daemon that is dead, without waiting for it to be ready."""
        role = self._roster.roles()[self.find(name)]
        if role.name not in self._running and role.name not in self._roster.off:
            self._emit(records.Restarted(role.name))
            with self.sources():
                self._launch(role)
                self.world.loop.drain()

    def partition(self, names: Iterable[str]) -> None:
        cut_off = frozenset(self.find(name) for name in names)
        self._emit(records.Partitioned(sorted(cut_off)) if cut_off else records.Healed())
        with self.sources():
            self.expect_lost_datagrams()
            self.world.network.partition(cut_off)
            self.world.loop.drain()

    def set_network(self, quality: NetworkQuality) -> None:
        self._emit(records.NetworkChanged(*quality))
        if quality.jitter or quality.drop:
            self.expect_lost_datagrams()
        self.world.network.set_quality(quality)

    def step_clock(self, seconds: float) -> None:
        """Move the wall clock forward or back. Timers, jobs and `time` keep their own pace."""
        self._emit(records.ClockStepped(seconds))
        self.world.step_clock(seconds)
        for each in self._running.values():
            move_moments(each.daemon.state, seconds)

    def fail_disk(self, part: str, seconds: float) -> None:
        """Have every write to one of the disk's PARTS fail, from now and for so long."""
        self._emit(records.DiskFailing(part, seconds))
        self.world.disk.fail(part, self.time + seconds)

    def describe(self, nodes: Sequence[str], attributes: classad.Ad) -> None:
        """Have these nodes, or with none named all, report attributes as a cron job would.

        They are added to those given before, and outlast a restart.
        """
        startds = [name for name, role in self._roster.roles().items() if role.kind == "startd"]
        with self.sources():
            for name in map(self.find, nodes) if nodes else startds:
                if name not in startds:
                    raise UserError(f"{name} is not a node")
                self.world.state.descriptions.setdefault(name, classad.Ad()).update(attributes)
                self._pass_on_description(name)
            self.world.loop.drain()

    def _pass_on_description(self, name: str) -> None:
        if name in self._running and (ad := self.world.state.descriptions.get(name)) is not None:
            self._running[name].runtime.handlers[Described](Described(ad))

    def reconfigure(self, text: str) -> None:
        """Add lines to the config. Running daemons adopt it now, and dead ones as they start."""
        roster = Roster(amended(self.config, text))
        if roster.roles().keys() != self._roster.roles().keys():
            raise UserError("the pool must keep the same daemons and nodes")
        roster.off = self._roster.off
        self._roster = roster
        request = Reconfig(roster.config.dump())
        for name in list(self._running):
            self.call(request, name, copy=False)

    def expect_lost_datagrams(self) -> None:
        """From now on, have daemons send the keep-alives by which the collector finds a loss."""
        implied, self.world.state.keep_alives = self.world.state.keep_alives, None
        for name, (_, interval) in (implied or {}).items():
            if name in self._running:
                self._running[name].runtime.plan_keep_alive(0, interval)
        self.advance_to(self.time, lambda: True)

    def end_job_in(self, startd: str, claim_id: str, seconds: float) -> None:
        """Say how much longer the job on a claim runs."""
        self._running[startd].runtime.end_job_in(claim_id, seconds)

    def states(self, kind: str) -> dict[str, object]:
        """By name, the states of the daemons of a kind, to be read and not changed."""
        running = self._running.items()
        return {name: each.daemon.state for name, each in running if each.role.kind == kind}

    def check(self) -> None:
        """Raise StateError if any daemon's state contradicts itself."""
        for name, running in self._running.items():
            try:
                running.daemon.check()
            except StateError as error:
                raise StateError(f"in {name}, {error}") from None
        for each in self.world.programs.values():
            if each.program:
                each.program.check()

    def export(self, *, disk: bool = True, startds: bool = True) -> PoolState:
        """The pool's present. Without `disk`, it lacks the history and the job event logs."""
        left_out = {} if startds else self.states("startd")
        daemons = {name: self.export_daemon(name) for name in self._running if name not in left_out}
        world, off = pack(self.world.export(programs=disk)), tuple(sorted(self._roster.off))
        stored = pack(self.world.disk.export()) if disk else None
        return PoolState(self.world.now(), daemons, tuple(left_out), off, world, stored)

    def export_daemon(self, name: str) -> DaemonState:
        role, runtime, daemon = self._running[name]
        return export(daemon, runtime, role.config, {})

    def close(self) -> None:
        self._running.clear()
        self.world.disk.close()

    def _emit(self, event: records.DaemonEvent, daemon: str = MASTER) -> None:
        self.world.record(daemon, event)

    def _make(self, role: Role, state: object = None) -> _Running:
        runtime = SimulatedRuntime(role.name, self.world)
        try:
            daemon = DAEMONS[role.kind](runtime, role, state)
        except UserError:
            runtime.stop()
            raise
        running = self._running[role.name] = _Running(role, runtime, daemon)
        return running

    def _launch(self, role: Role) -> None:
        self._make(role).daemon.start()
        self._pass_on_description(role.name)

    def _switch_off(self, name: str) -> None:
        self._roster.off.add(name)
        self._emit(records.Stopping(), name)
        self._running.pop(name).runtime.stop()

    def _stop(self, name: str) -> None:
        self._running.pop(name).runtime.stop()
        self.world.loop.drain()

    def _comply(self) -> None:
        """Stop and start daemons until those that run are the roster's."""
        for name in self._roster.unwanted(self._running):
            self._emit(records.Stopping(), name)
            self._stop(name)
        for wave in self._roster.missing(self._running):
            self._start(wave)

    def _start(self, roles: list[Role]) -> None:
        """Start all of these daemons or none, and let time pass until they are ready."""
        loop = self.world.loop
        try:
            for role in roles:
                self._launch(role)
        except UserError:
            loop.drain()
            for role in roles:
                if role.name in self._running:
                    self._stop(role.name)
            raise
        starting = [self._running[role.name].runtime for role in roles]

        def all_ready() -> bool:
            while starting and starting[-1].is_ready:
                starting.pop()
            return not starting

        loop.run_to(loop.seconds + _START_PATIENCE, all_ready)

    def _restore(self, state: PoolState, fetch: Callable[[str], DaemonState] | None) -> None:
        roles, keep_order = self._roster.roles(), bool(state.world)
        for name in *state.daemons, *state.left_out:
            if name not in roles:
                raise UserError(f"the state has a {name}, and the config calls for none")

        def wake(name: str) -> None:
            if fetch is None:
                raise UserError(f"the state leaves out {name}")
            self._restore_daemon(roles[name], fetch(name), keep_order=keep_order)

        for name in state.left_out:
            self.world.network.join_later(name, wake)
            if self.world.state.keep_alives is not None:
                self.world.state.keep_alives.setdefault(name, (state.time, 1.0))
        # A restored daemon writes what its disk may lack, and that is no part of the pool's story.
        disk = self.world.disk
        failing_until, disk.failing_until = disk.failing_until, {}
        for name, saved in state.daemons.items():
            self._restore_daemon(roles[name], saved, keep_order=keep_order)
        disk.failing_until = failing_until
        for name, saved in state.daemons.items():
            for peer in saved.traffic:
                self.world.network.connect(name, peer)

    def _restore_daemon(self, role: Role, saved: DaemonState, *, keep_order: bool) -> None:
        if saved.config != role.config.dump():
            role.config.adopt(saved.config)
        own, alarms = unpack(saved.data)
        self.world.loop.restore(self._make(role, own).runtime, alarms, keep_order=keep_order)
