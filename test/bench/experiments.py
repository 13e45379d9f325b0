"""The things that the benchmark runs. An experiment lists its entrants: ours, the peers and the
floor. Each is one command, whose output is lines of "name value" (see measure.h)."""

import enum
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from machine import BENCH, OURS, PEERS, SOURCE, SYSTEM_PMIX, Failure, Library, Site, execute

RANKS_PER_NODE = 64
PMIX3_PLUGIN = PEERS / "ompi4e/lib/openmpi/mca_pmix_pmix3x.so"
BIG_NODE = ("HWLOC_SYNTHETIC", "package:2 numa:4 l3:4 l2:4 l1d:1 core:1 pu:2")
BIG_NODE_THREADS = 256
SLURM_CLUSTER = SOURCE / "test/slurm-cluster"

Readings = dict[str, list[float]]


class Role(enum.Enum):
    OURS = "ours"
    PEER = "peer"
    FLOOR = "floor"


@dataclass(frozen=True)
class Entrant:
    name: str
    role: Role
    command: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    needs: Sequence[str] = ()  # files or programs without which it is "absent"
    prepare: Callable[[], None] | None = None  # untimed, once
    library: Path | None = None  # what every process that names a libpmix must have loaded
    host_library: Path | None = None  # but for the host, which is last to name its own
    witnesses: int = 0  # how many processes must name one
    ranks: int = 0  # how many ranks must report that they are of one job

    def set_up(self) -> None:
        for need in self.needs:
            if not os.path.exists(need) and not shutil.which(need):
                raise Failure("absent", f"{need} is not installed")
        if self.prepare:
            self.prepare()

    def run(self, site: Site, timeout: float) -> Readings:
        readings: Readings = defaultdict(list)
        loaded = []
        for line in execute(self.command, self.variables, site.scratch, timeout).splitlines():
            name, _, value = line.partition(" ")
            if name == "library":
                loaded.append(value)
            elif name.isidentifier() and _is_number(value):
                readings[name].append(float(value))
        self._verify(loaded, readings)
        return dict(readings)

    def _verify(self, loaded: list[str], readings: Readings) -> None:
        if self.library:
            wanted = [self.library] * len(loaded)
            if self.host_library and loaded:
                wanted[-1] = self.host_library
            for path, library in set(zip(loaded, wanted, strict=True)):
                if not os.path.samefile(path, library):
                    raise Failure("failed", f"loaded {path}, not {library}")
            if len(loaded) != self.witnesses:
                raise Failure("failed", f"{len(loaded)} of {self.witnesses} named their library")
        if self.ranks:
            everyone = sorted(readings["rank"]) == list(range(self.ranks))
            if not everyone or set(readings["size"]) != {self.ranks}:
                raise Failure("failed", f"did not run as one job of {self.ranks} ranks")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _role(library: Library) -> Role:
    return Role.OURS if library.name == OURS else Role.PEER


def _floor(site: Site, pattern: str, count: int) -> Entrant:
    command = [site.program("floor"), pattern, str(count), str(site.milliseconds)]
    return Entrant("floor", Role.FLOOR, command)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    timeout: float = 20  # seconds, for one run of one entrant

    def entrants(self, site: Site) -> list[Entrant]:
        raise NotImplementedError


@dataclass(frozen=True)
class Hosted(Experiment):
    """bench-host and bench-client, with each library in turn. See host.c and client.c."""

    scenario: str  # empty for no client at all
    clients: int = 0
    local_ranks: int = 0  # if more than the clients that are started
    nodes: int = 1
    options: tuple[str, ...] = ()
    nonblocking: bool = False
    floor: tuple[str, int] | None = None
    peers: bool = True

    def entrants(self, site: Site) -> list[Entrant]:
        libraries = site.libraries if self.peers else [site.ours]
        floors = [_floor(site, *self.floor)] if self.floor else []
        return [self.entrant(site, library) for library in libraries] + floors

    def entrant(
        self, site: Site, library: Library, *options: str, prepare: Callable[[], None] | None = None
    ) -> Entrant:
        command = [site.program("host")]
        if self.scenario:
            command += ["-l", str(self.local_ranks or self.clients), "-n", str(self.clients)]
            command += ["-N", str(self.nodes), *self.options, *options]
            command += [site.program("client"), self.scenario, str(site.milliseconds)]
            command += ["nb"] * self.nonblocking
        else:
            command += self.options
        return Entrant(
            library.name,
            _role(library),
            command,
            library.variables,
            needs=[str(library.file)] if library != site.ours else [],
            prepare=prepare,
            library=library.file,
            witnesses=self.clients + 1,
        )


@dataclass(frozen=True)
class Topology(Experiment):
    """A rank of a big node gets its topology. Our server shares a copy with two ranks or more,
    so a rank that is alone on its node shows what reading the XML costs."""

    def entrants(self, site: Site) -> list[Entrant]:
        def entrant(name: str, role: Role, local_ranks: int) -> Entrant:
            command = [site.program("host"), "-l", str(local_ranks), "-n", "1"]
            command += [site.program("topology"), str(BIG_NODE_THREADS)]
            variables = {**site.ours.variables, **dict([BIG_NODE])}
            return Entrant(name, role, command, variables, library=site.ours.file, witnesses=2)

        return [entrant(OURS, Role.OURS, 2), entrant("XML", Role.PEER, 1)]


@dataclass(frozen=True)
class StockWireUp(Experiment):
    """One release of OpenPMIx's own clients, under our server and under that release's."""

    version: str
    clients: int
    stores: tuple[str, ...] = ("", "hash")

    def entrants(self, site: Site) -> list[Entrant]:
        hosted = Hosted("wire-up", self.clients)
        theirs = site.openpmix(self.version)
        ours = replace(
            hosted.entrant(site, site.ours, "-L", str(theirs.folder)),
            needs=[str(theirs.file)],
            library=theirs.file,
            host_library=site.ours.file,
        )
        peers = [hosted.entrant(site, site.openpmix(self.version, store)) for store in self.stores]
        if self.version != "3.2":
            return [ours, *peers]
        build = partial(_build_pmix3, site, theirs)
        return [replace(one, needs=[str(PMIX3_PLUGIN)], prepare=build) for one in (ours, *peers)]


@dataclass(frozen=True)
class UnderOpenPmix(Experiment):
    """Our clients and one release of OpenPMIx's own, under that release's server."""

    version: str
    hosted: Hosted
    stores: tuple[str, ...] = ("", "hash")

    def entrants(self, site: Site) -> list[Entrant]:
        servers = [site.openpmix(self.version, store) for store in self.stores]
        ours = replace(
            self.hosted.entrant(site, servers[0], "-L", str(site.ours.folder)),
            name=OURS,
            role=Role.OURS,
            library=site.ours.file,
            host_library=servers[0].file,
        )
        entrants = [ours, *(self.hosted.entrant(site, server) for server in servers)]
        if self.version != "3.2":
            return entrants
        build = partial(_build_pmix3, site, servers[0])
        return [replace(one, needs=[str(PMIX3_PLUGIN)], prepare=build) for one in entrants]


def _build_pmix3(site: Site, library: Library) -> None:
    library.folder.mkdir(exist_ok=True)
    command = ["cc", "-O2", "-shared", "-fPIC", f"-I{SOURCE}/include", str(BENCH / "pmix3.c")]
    command += ["-Wl,--no-as-needed", str(PMIX3_PLUGIN), f"-Wl,-rpath,{PMIX3_PLUGIN.parent}"]
    execute([*command, "-o", str(library.file)], {}, site.scratch, 120)


@dataclass(frozen=True)
class Collect(Experiment):
    """A fence that brings in the blobs of other nodes. Blobs are opaque and differ by library, so
    each library makes its own beforehand: a real server and real clients play each node in turn.
    That is too slow for thousands of nodes, where bench-blobs writes ours directly."""

    remote_nodes: int
    synthetic: bool = False
    clients: int = 16

    def entrants(self, site: Site) -> list[Entrant]:
        hosted = Hosted("collect", self.clients, nodes=self.remote_nodes + 1)
        entrants = []
        for library in [site.ours] if self.synthetic else site.libraries:
            # The store does not change what a peer sends, so the quicker one makes blobs for both.
            maker = library if library == site.ours else replace(library, store="hash")
            blobs = site.scratch / f"blobs {self.remote_nodes} {self.synthetic} {maker.name}"
            prepare = partial(self._make_blobs, site, maker, blobs)
            entrants.append(hosted.entrant(site, library, "-b", str(blobs), prepare=prepare))
        if not self.synthetic:
            entrants.append(_floor(site, "collect", self.remote_nodes * RANKS_PER_NODE))
        return entrants

    def _make_blobs(self, site: Site, library: Library, blobs: Path) -> None:
        if blobs.exists():
            return
        nodes, partial_file = self.remote_nodes + 1, f"{blobs}.partial"
        Path(partial_file).unlink(missing_ok=True)
        other = Hosted("contribute", RANKS_PER_NODE, self.clients, nodes)
        for node in [1] if self.synthetic else range(1, nodes):
            options = ("-k", str(node), "-o", partial_file)
            other.entrant(site, library, *options).run(site, self.timeout)
        if self.synthetic:
            command = [site.program("blobs"), str(self.clients), str(nodes), partial_file]
            execute(command, {}, site.scratch, self.timeout)
        os.rename(partial_file, blobs)


@dataclass(frozen=True)
class Work(Experiment):
    """One kind of work, `count` times, under pmixrun: see growth.c."""

    name: str
    count: int
    ranks: int = 2

    def entrants(self, site: Site) -> list[Entrant]:
        command = [site.pmixrun, *_UNBOUND, "-n", str(self.ranks)]
        command += [site.program("growth"), self.name, str(self.count)]
        return [Entrant(OURS, Role.OURS, command, site.ours.variables)]


@dataclass(frozen=True)
class TwoNodes(Experiment):
    """A program on two bench hosts that trade real blobs. Only node 0 reports."""

    program: str
    arguments: tuple[str, ...]
    local_ranks: int  # node 1 is full

    def entrants(self, site: Site) -> list[Entrant]:
        command = [site.program("host"), "-l", str(self.local_ranks), "-N", "2", "-2", "-s"]
        command += [site.program(self.program), *self.arguments]
        return [Entrant(OURS, Role.OURS, command, site.ours.variables)]


@dataclass(frozen=True)
class NodeBlob(Experiment):
    """What a full node gives its host in a first exchange: see keys.c. The store does not change
    what a peer sends, so only the quicker one runs."""

    keys: str

    def entrants(self, site: Site) -> list[Entrant]:
        command = [site.program("host"), "-l", str(RANKS_PER_NODE), "-N", "2", "-s"]
        command += [site.program("keys"), self.keys]
        peers = [library for library in site.libraries if library.store == "hash"]
        return [
            Entrant(
                library.name,
                _role(library),
                command,
                library.variables,
                needs=[str(library.file)],
                library=library.file,
                witnesses=RANKS_PER_NODE + 1,
            )
            for library in (site.ours, *peers)
        ]


@dataclass(frozen=True)
class Mpi:
    """An MPI, with the settings that both its own launcher and pmixrun are given."""

    name: str
    compiler: str
    launcher: tuple[str, ...]
    transports: str = ""  # Open MPI's; empty for MPICH
    pmixrun_options: tuple[str, ...] = ()  # by which it loads our library

    @property
    def link_flags(self) -> list[str]:
        """A wrapper that is not on the PATH belongs to libraries that are not on the loader's."""
        return [f"-Wl,-rpath,{Path(self.compiler).parents[1]}/lib"] if "/" in self.compiler else []

    @property
    def variables(self) -> dict[str, str]:
        if not self.transports:
            return {}
        return {
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": self.transports,
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }


_UNBOUND = ("--bind-to", "none")
_MANY = ("--oversubscribe", *_UNBOUND)
OPEN_MPI_4 = Mpi("Open MPI 4.1", "mpicc.openmpi", ("mpirun.openmpi", *_MANY), "self,vader")
OPEN_MPI_5 = Mpi(
    "Open MPI 5.0",
    f"{PEERS}/ompi5/bin/mpicc",
    (f"{PEERS}/ompi5/bin/mpirun", *_MANY),
    "self,sm",
    ("--redirect",),
)
MPICH_4 = Mpi("MPICH 4.0", "mpicc.mpich", ("mpiexec.mpich",))
MPICH_5 = Mpi("MPICH 5.0", f"{PEERS}/mpich5/bin/mpicc", (f"{PEERS}/mpich5/bin/mpiexec",))


def _compile(site: Site, compiler: str, source: str, program: str, *flags: str) -> None:
    sources = [str(BENCH / source), str(BENCH / "measure.c")]
    command = [compiler, "-O2", "-D_GNU_SOURCE", "-o", program, *sources, *flags]
    if not os.path.exists(program) or any(
        os.path.getmtime(path) > os.path.getmtime(program) for path in sources
    ):
        execute(command, {"OMPI_CC": "cc", "MPICH_CC": "cc"}, site.scratch, 120)


def _timed(site: Site, *command: str | int) -> list[str]:
    return [site.program("floor"), "time", *map(str, command)]


@dataclass(frozen=True)
class LaunchTrue(Experiment):
    """The whole command for ranks that do nothing, under every launcher."""

    ranks: int

    def entrants(self, site: Site) -> list[Entrant]:
        job: tuple[str | int, ...] = ("-n", self.ranks, "/bin/true")
        ours = Entrant(OURS, Role.OURS, _timed(site, site.pmixrun, *_UNBOUND, *job))
        peers = [
            Entrant(
                mpi.name,
                Role.PEER,
                _timed(site, *mpi.launcher, *job),
                mpi.variables,
                needs=[mpi.launcher[0]],
            )
            for mpi in (OPEN_MPI_4, OPEN_MPI_5, MPICH_4, MPICH_5)
        ]
        return [ours, *peers, _floor(site, "true", self.ranks)]


@dataclass(frozen=True)
class LaunchHello(Experiment):
    """The whole command for one MPI's hello, under pmixrun and under that MPI's own launcher."""

    mpi: Mpi
    ranks: int
    settings: tuple[tuple[str, str], ...] = ()  # variables, for both launchers

    def entrants(self, site: Site) -> list[Entrant]:
        hello = site.program("hello-" + self.mpi.name.lower().replace(" ", "-"))
        entrant = partial(
            Entrant,
            variables={**self.mpi.variables, **dict(self.settings)},
            needs=[self.mpi.compiler, self.mpi.launcher[0]],
            prepare=partial(
                _compile, site, self.mpi.compiler, "mpi_hello.c", hello, *self.mpi.link_flags
            ),
            ranks=self.ranks,
        )
        job: tuple[str | int, ...] = ("-n", self.ranks, hello)
        return [
            entrant(
                OURS,
                Role.OURS,
                _timed(site, site.pmixrun, *_UNBOUND, *self.mpi.pmixrun_options, *job),
                library=site.ours.file,
                witnesses=self.ranks if self.mpi.transports else 0,  # MPICH speaks PMI-1
            ),
            entrant(self.mpi.name, Role.PEER, _timed(site, *self.mpi.launcher, *job)),
            _floor(site, "true", self.ranks),
        ]


@dataclass(frozen=True)
class Stacks(Experiment):
    """The stacks of a job's sleeping ranks, by `pmixctl stack` and by gdb on each in turn."""

    ranks: int

    def entrants(self, site: Site) -> list[Entrant]:
        script = [str(BENCH / "stacks"), str(site.build), str(self.ranks)]
        return [
            Entrant(OURS, Role.OURS, [*script, "pmixctl"]),
            Entrant("gdb", Role.PEER, [*script, "gdb"], needs=["gdb"]),
        ]


def _srun(site: Site, library: Library | None, nodes: int, ranks: int, *job: str) -> list[str]:
    """A timed srun on a new private cluster, after an untimed one that wakes the daemons."""
    cluster = [str(SLURM_CLUSTER), "-N", str(nodes)]
    if library == site.ours:
        cluster += ["-L", str(site.ours.folder)]
    elif library and library.folder != SYSTEM_PMIX:
        # Slurm's plugin opens the system's file by its path, so the peer is mounted over it.
        cover = ['mount --bind "$1" "$2" && shift 2 && exec "$@"', "sh"]
        cover += [str(library.file), str(SYSTEM_PMIX / library.file.name)]
        cluster = ["unshare", "--mount", "sh", "-c", *cover, *cluster]
    warm_then_run = f'srun -N{nodes} --mpi=none /bin/true && exec "$@"'
    srun = _timed(site, "srun", f"-N{nodes}", f"-n{ranks}", "--overcommit", *job)
    return [*cluster, "--", "sh", "-c", warm_then_run, "sh", *srun]


def _need_root() -> None:
    if os.geteuid() != 0:
        raise Failure("absent", "the private Slurm cluster needs root")


# The cluster's nodes have a /dev/shm of their own, so they cannot see the usual $TMPDIR.
_IN_CLUSTER = {"TMPDIR": "/tmp"}


@dataclass(frozen=True)
class Pmi2Keys(Experiment):
    """libpmi2 ranks on one node, under pmixrun and under Slurm's own PMI-2 server."""

    ranks: int

    def entrants(self, site: Site) -> list[Entrant]:
        program = site.program("pmi2-keys")
        header = "/usr/include/slurm/pmi2.h"
        build = partial(_compile, site, "cc", "pmi2_keys.c", program, "-lpmi2")

        def prepare_cluster() -> None:
            _need_root()
            build()

        ours = [site.pmixrun, *_UNBOUND, "-n", str(self.ranks), program]
        return [
            Entrant(OURS, Role.OURS, ours, needs=[header], prepare=build, ranks=self.ranks),
            Entrant(
                "srun --mpi=pmi2",
                Role.PEER,
                _srun(site, None, 1, self.ranks, "--mpi=pmi2", program),
                _IN_CLUSTER,
                needs=[header, "srun"],
                prepare=prepare_cluster,
                ranks=self.ranks,
            ),
        ]


@dataclass(frozen=True)
class SrunWireUp(Experiment):
    """A wire-up under `srun --mpi=pmix`, with each library in Slurm's daemons and in the ranks."""

    nodes: int
    ranks: int

    def entrants(self, site: Site) -> list[Entrant]:
        job = ("--mpi=pmix", site.program("client"), "phases", str(self.ranks))
        bare = _srun(site, None, self.nodes, self.ranks, "--mpi=none", "/bin/true")
        return [
            Entrant(
                library.name,
                _role(library),
                _srun(site, library, self.nodes, self.ranks, *job),
                {**_IN_CLUSTER, **library.variables},
                needs=["srun", str(library.file)],
                prepare=_need_root,
                library=library.file,
                witnesses=self.ranks,
            )
            for library in site.libraries
        ] + [Entrant("floor", Role.FLOOR, bare, _IN_CLUSTER, ["srun"], _need_root)]
