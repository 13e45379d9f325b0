"""The rows of the table: which experiment each reads, what it takes from it, and its target."""

import enum
import mmap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

from experiments import (
    BIG_NODE,
    MPICH_4,
    MPICH_5,
    OPEN_MPI_4,
    OPEN_MPI_5,
    RANKS_PER_NODE,
    Collect,
    Experiment,
    Hosted,
    LaunchHello,
    LaunchTrue,
    NodeBlob,
    Pmi2Keys,
    Readings,
    SrunWireUp,
    Stacks,
    StockWireUp,
    Topology,
    TwoNodes,
    UnderOpenPmix,
    Work,
)

VALUE_SIZE = 256
LINEAR_SLACK = 1.25  # "linear" allows 10 times the cost for 8 times the size
CONSTANT = 2  # the growth allowed to a single Get, which should not depend on the job's size

# What users feel. These open the report, and are the chart.
HEADLINE = (
    "hello-ompi4-64",
    "hello-ompi5-64",
    "hello-mpich5-64",
    "srun-48",
    "wire-up-256",
    "stock-5.0-256",
    "under-5.0-wire-up-best",
    "init-handler",
    "fence-nb-64",
    "get-again-64",
    "collect-32-nodes",
    "job-maps-131072",
)

Metric = Callable[[Readings], float]  # raises KeyError if the entrant has no such reading


@dataclass(frozen=True)
class Better:
    """At least this many times better than the best peer."""

    times: float


@dataclass(frozen=True)
class NearFloor:
    """At most this many times the floor."""

    times: float


@dataclass(frozen=True)
class Growth:
    """At most this many times our own figure in another row."""

    times: float
    base: str


@dataclass(frozen=True)
class AtMost:
    """At most this figure."""

    limit: float


Target = Better | NearFloor | Growth | AtMost


class Tier(enum.IntEnum):
    QUICK = 0
    FULL = 1
    SCALE = 2


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    experiment: Experiment
    metric: Metric
    target: Target | None = None
    unit: str = "s"
    tier: Tier = Tier.QUICK


def typical(name: str) -> Metric:
    return lambda readings: median(readings[name])


def between(first: str, last: str) -> Metric:
    """From the instant at which the last process passed one mark, to the same for another."""
    return lambda readings: max(readings[last]) - max(readings[first])


def span(readings: Readings) -> float:
    return max(readings["end"]) - min(readings["start"])


def server_memory(readings: Readings) -> float:
    return readings["host_full"][0] - readings["host_empty"][0]


def node_memory(readings: Readings) -> float:
    """What the server and all its clients gained. Shared memory shows both as the files that
    the server holds and as the pages that are mapped, and either view can miss some."""
    shared = max(sum(readings["files_growth"]), sum(readings["mapped_growth"]))
    return sum(readings["private_growth"]) + shared


def private_pages(readings: Readings) -> float:
    """The kernel counts whole pages, so a gain of none may be nearly one."""
    return max(median(readings["private"]), mmap.PAGESIZE)


def cpu_time(readings: Readings) -> float:
    return sum(readings["cpu"])


def blob_size(fence: int) -> Metric:
    return lambda readings: readings["blob"][fence]


def _start_and_stop() -> Iterator[Row]:
    server = Hosted("", floor=("server", 1))
    yield Row("server", "server_init and server_finalize", server, typical("server"), Better(10))
    sharing = replace(server, options=("-t",))
    yield Row("server-topology", "The same, sharing the topology", sharing, typical("server"))
    init = Hosted("init", 8, options=("-1",), floor=("init", 8))
    yield Row("init", "PMIx_Init", init, typical("init"), Better(10))
    yield Row("finalize", "PMIx_Finalize", init, typical("finalize"), Better(3))
    title = "A client's private memory after Init"
    yield Row("memory", title, init, typical("private"), Better(3), "B")
    init = replace(init, nonblocking=True)
    title = "PMIx_Init and a first event handler"
    yield Row("init-handler", title, init, typical("init"), Better(7))
    title = "PMIx_Finalize with an event handler"
    yield Row("finalize-handler", title, init, typical("finalize"))
    title = "A client's private memory with an event handler"
    yield Row("memory-handler", title, init, typical("private"), None, "B")


def _wire_up_nonblocking() -> Row:
    job = Hosted("wire-up", 64, nonblocking=True, floor=("wire-up", 64))
    title = "Wire-up by the _nb forms, 64 ranks"
    return Row("wire-up-nb-64", title, job, typical("job"), Better(3.5))


def _wire_up(ranks: int) -> Iterator[Row]:
    job = Hosted("wire-up", ranks, floor=("wire-up", ranks))
    target = {4: Better(3), 64: Better(4), 256: Better(8)}.get(ranks)
    tier = Tier.QUICK if ranks <= 64 else Tier.FULL
    yield Row(
        f"wire-up-{ranks}", f"Wire-up, {ranks:,} ranks", job, typical("job"), target, "s", tier
    )


def _stock_wire_up() -> Iterator[Row]:
    for version in ("3.2", "4.2", "5.0", "6.1"):
        for size, job, peer, target in (
            ("64", StockWireUp(version, 64), "best store", Better(1)),
            ("256", StockWireUp(version, 256, timeout=60), "best store", Better(1)),
            ("256-hash", StockWireUp(version, 256, ("hash",), timeout=60), "hash", Better(1.5)),
        ):
            title = f"Wire-up, {job.clients} ranks on OpenPMIx {version}, against its {peer}"
            yield Row(f"stock-{version}-{size}", title, job, typical("job"), target, tier=Tier.FULL)


def _under_openpmix(version: str) -> Iterator[Row]:
    init = UnderOpenPmix(version, Hosted("init", 8, options=("-1",)))
    get = UnderOpenPmix(version, Hosted("get", 16))
    wire_up = UnderOpenPmix(version, Hosted("wire-up", 64))
    on_hash = replace(wire_up, stores=("hash",))
    for name, what, job, reading, target in (
        ("init", "PMIx_Init", init, "init", Better(3)),
        ("get-again", "a repeated Get", get, "get_again", Better(50)),
        ("wire-up-hash", "wire-up of 64 ranks, against hash", on_hash, "job", Better(1.5)),
        ("wire-up-best", "wire-up of 64 ranks, against its best store", wire_up, "job", None),
    ):
        title = f"Under OpenPMIx {version}'s server: {what}"
        yield Row(f"under-{version}-{name}", title, job, typical(reading), target, tier=Tier.FULL)


def _fence(ranks: int) -> Iterator[Row]:
    job = Hosted("fence", ranks, floor=("fence", ranks))
    target = {2: Better(2), 16: Better(2), 64: Better(3)}.get(ranks)
    title = f"without data, {ranks:,} ranks"
    yield Row(f"fence-{ranks}", f"Fence {title}", job, typical("fence"), target)
    job = replace(job, nonblocking=True)
    target = Better(2.8) if ranks == 64 else None
    yield Row(f"fence-nb-{ranks}", f"Fence_nb {title}", job, typical("fence"), target)


def _get(ranks: int) -> Iterator[Row]:
    job = Hosted("get-threads", ranks, floor=("table", ranks - 1))
    nonblocking = replace(job, scenario="get", nonblocking=True, floor=("hand-over", 1))
    for name, call, form, experiment, reading, target in (
        ("get-first", "Get", "first", job, "get_first", Better(20)),
        ("get-again", "Get", "repeated", job, "get_again", Better(60)),
        ("get-threads", "Get", "from two threads", job, "get_threads", Better(60)),
        ("get-nb-first", "Get_nb", "first", nonblocking, "get_first", None),
        ("get-nb-again", "Get_nb", "repeated", nonblocking, "get_again", Better(1)),
        ("get-nb-hand-over", "Get_nb", "to its floor", nonblocking, "get_again", NearFloor(1.3)),
    ):
        title = f"{call} of a peer's value, {form}, {ranks:,} ranks"
        yield Row(f"{name}-{ranks}", title, experiment, typical(reading), target)


def _get_many() -> Row:
    job = Hosted("get-many", 64, nonblocking=True)
    title = "1,000 Get_nb calls in flight at once"
    return Row("get-nb-many", title, job, typical("get_many"), Better(10))


def _big_node() -> Iterator[Row]:
    title = "A rank has the topology of 256 threads"
    yield Row("topology", title, Topology(), typical("topology"), Better(10))
    title = "A rank's private memory for that"
    yield Row("topology-memory", title, Topology(), private_pages, Better(10), "B")
    for name, mpi in (("ompi4", OPEN_MPI_4), ("ompi5", OPEN_MPI_5)):
        job = LaunchHello(mpi, 64, (BIG_NODE,), timeout=60)
        title = f"Whole command: {mpi.name} hello, 64 ranks, on that topology"
        yield Row(f"topology-hello-{name}", title, job, typical("command"), tier=Tier.FULL)


def _get_uncollected(ranks: int) -> Iterator[Row]:
    job = Hosted("get-uncollected", ranks, floor=("round-trip", 1))
    title = f"First Get of a local peer's value, none collected, {ranks:,} ranks"
    yield Row(f"get-uncollected-{ranks}", title, job, typical("get_first"), Better(2))
    title = f"The very first such Get alone, {ranks:,} ranks"
    yield Row(f"get-uncollected-one-{ranks}", title, job, typical("get_one"), Better(1))


def _job_keys(ranks: int) -> Iterator[Row]:
    job = Hosted("job-keys", 1, RANKS_PER_NODE, ranks // RANKS_PER_NODE, floor=("table", 16))
    for reading, what in (
        ("job_size", "job size"),
        ("hostname", "a far rank's host name"),
        ("local_rank", "a far rank's local rank"),
    ):
        name = f"get-{reading.replace('_', '-')}-{ranks}"
        yield Row(name, f"Get of {what}, {ranks:,} ranks", job, typical(reading), Better(80))


def _messages() -> Iterator[Row]:
    trip = ("round-trip", 1)
    job = Hosted("publish", 1, floor=trip)
    yield Row("publish", "Publish then Lookup", job, typical("publish"), Better(2))
    job = Hosted("event", 2, floor=trip)
    yield Row("event", "An event to another rank and back", job, typical("event"), NearFloor(6))


def _collect(nodes: int, synthetic: bool = False) -> Iterator[Row]:
    job = Collect(nodes, synthetic, timeout=120 if synthetic else 20)
    ranks = nodes * RANKS_PER_NODE
    name = f"collect-{nodes}-nodes"
    tier = Tier.QUICK if nodes < 32 else Tier.FULL
    title = f"Collecting fence of {ranks:,} remote ranks"
    target = Better(4) if nodes == 32 else None
    yield Row(name, f"{title}, read by 16 clients", job, span, target, "s", tier)
    once = AtMost(2 * ranks * VALUE_SIZE) if nodes >= 32 else None  # less than two copies
    yield Row(f"{name}-memory", f"{title}, the node's memory", job, node_memory, once, "B", tier)


def _collect_on_many_nodes() -> Iterator[Row]:
    yield from _collect(16, synthetic=True)
    small = list(_collect(2048, synthetic=True))
    yield from small
    for base, row in zip(small, _collect(16384, synthetic=True), strict=True):
        yield replace(row, target=Growth(8 * LINEAR_SLACK, base.name))


def _tenfold(name: str, what: str, work: Callable[[int], Experiment], count: int) -> Iterator[Row]:
    base = Row(f"{name}-{count}", f"CPU for {count:,} {what}", work(count), cpu_time)
    yield base
    count *= 10
    bound = Growth(10 * LINEAR_SLACK, base.name)
    title = f"CPU for {count:,} {what}"
    yield Row(f"{name}-{count}", title, work(count), cpu_time, bound, tier=Tier.FULL)


def _rounds_on_two_nodes(count: int) -> Experiment:
    return TwoNodes("growth", ("rounds", str(count)), 2)


def _growing_work() -> Iterator[Row]:
    rounds = "rounds of Put and Fence that keep old keys"
    for name, what, work, count in (
        ("rounds", rounds, partial(Work, "rounds"), 300),
        ("pmi1-rounds", f"{rounds}, by PMI-1", partial(Work, "pmi1-rounds"), 300),
        ("gets", "Gets that wait for one rank", partial(Work, "gets"), 500),
        ("lookups", "lookups that wait", partial(Work, "lookups"), 500),
        ("handlers", "handlers of one event", partial(Work, "handlers", ranks=1), 1000),
        ("sets", "fences in flight on different sets", partial(Work, "sets", ranks=32), 400),
        ("invitations", "open invitations", partial(Work, "invitations"), 200),
    ):
        yield from _tenfold(f"growth-{name}", what, work, count)
    yield from _tenfold("growth-two-nodes", f"{rounds}, on two nodes", _rounds_on_two_nodes, 30)


def _small_puts() -> Iterator[Row]:
    title = "CPU for 1,000 rounds of a small Put and a fence"
    alone = Row("small-put", title, Work("small-puts", 1000), cpu_time)
    yield alone
    beside = Work("small-puts-beside-large", 1000)
    title += ", beside an unchanged key of 16 MB"
    yield Row("small-put-beside-large", title, beside, cpu_time, Growth(2, alone.name))


def _blobs() -> Iterator[Row]:
    job = TwoNodes("keys", ("later-fences",), RANKS_PER_NODE)
    for name, what, fence, target in (
        ("first", "a first exchange of a key for each rank", 0, None),
        ("tenth", "the tenth such exchange", 9, Growth(1.05, "blob-first")),
        ("unchanged", "an exchange of nothing new", 10, AtMost(64)),
    ):
        yield Row(f"blob-{name}", f"A node's blob in {what}", job, blob_size(fence), target, "B")
    for version in (4, 5):
        title = f"A node's blob with the keys of Open MPI {version}, {RANKS_PER_NODE} ranks"
        keys = NodeBlob(f"open-mpi-{version}")
        yield Row(f"blob-ompi{version}", title, keys, blob_size(0), Better(1), "B")


def _large_job(ranks: int, shape: str) -> Iterator[Row]:
    options = ("-r",) if shape == "by-rank" else ()
    nodes = ranks // RANKS_PER_NODE
    peers = ranks <= 131072  # past that they need more time and memory than a run has
    job = Hosted("large-job", 4, RANKS_PER_NODE, nodes, options, peers=peers, timeout=30)
    name = f"job-{shape}-{ranks}"
    title = f"{ranks:,} ranks given {'rank by rank' if options else 'as maps'}"
    tier = Tier.QUICK if ranks <= 1024 else Tier.FULL
    time = Row(name, f"{title}, to a first Get", job, between("job_start", "end"), tier=tier)
    server = Row(f"{name}-server", f"{title}, server's memory", job, server_memory, None, "B", tier)
    client = replace(server, name=f"{name}-client", metric=typical("private"))
    client = replace(client, title=f"{title}, a client's memory")
    if ranks == 1024:
        yield client
    elif ranks == 1048576:
        yield replace(time, target=Growth(10, f"job-{shape}-131072"))
        yield replace(client, target=Growth(1.1, f"job-{shape}-1024-client"))
    else:
        yield replace(time, target=Better(20 if options else 100))
        yield replace(server, target=Better(10 if options else 20))


def _launch_true(ranks: int) -> Iterator[Row]:
    title = f"Whole command: true, {ranks:,} ranks"
    job = LaunchTrue(ranks, timeout=3)  # both mpiruns often hang when their ranks exit at once
    target = Better(1.3 if ranks == 64 else 1.2)
    yield Row(f"true-{ranks}", title, job, typical("command"), target)


def _launch_hello(ranks: int) -> Iterator[Row]:
    open_mpi = Better(1.3 if ranks == 4 else 1.1)
    for name, mpi, target in (
        ("ompi4", OPEN_MPI_4, open_mpi),
        ("ompi5", OPEN_MPI_5, open_mpi),
        ("mpich4", MPICH_4, Better(1)),
        ("mpich5", MPICH_5, Better(1)),
    ):
        title = f"Whole command: {mpi.name} hello, {ranks:,} ranks"
        job = LaunchHello(mpi, ranks, timeout=60)
        yield Row(f"hello-{name}-{ranks}", title, job, typical("command"), target, tier=Tier.FULL)


def _launch_hello_unhooked() -> Row:
    """UCX's constructor waits 0.4 s for its memory hooks, which hides the launchers' share."""
    job = LaunchHello(OPEN_MPI_5, 4, (("UCX_MEM_EVENTS", "no"),), timeout=60)
    title = "Whole command: Open MPI 5.0 hello, 4 ranks, without UCX's memory hooks"
    return Row("hello-ompi5-4-unhooked", title, job, typical("command"), tier=Tier.FULL)


def _stacks() -> Row:
    job = Stacks(256, timeout=300)
    return Row("stack-256", "pmixctl stack, 256 ranks", job, span, Better(5), tier=Tier.FULL)


def _pmi2(ranks: int) -> Iterator[Row]:
    title = f"libpmi2 put, fence and get of every key, {ranks:,} ranks"
    yield Row(f"pmi2-{ranks}", title, Pmi2Keys(ranks), span, tier=Tier.FULL)


def _srun(ranks: int) -> Iterator[Row]:
    job = SrunWireUp(3, ranks, timeout=6)
    title = f"srun --mpi=pmix, wire-up of {ranks:,} ranks on 3 nodes"
    yield Row(f"srun-{ranks}", title, job, typical("command"), tier=Tier.FULL)
    previous = "start"
    for mark, what in (
        ("launch", "until the last rank runs"),
        ("init", "then Init"),
        ("fence", "then Put, Commit and Fence"),
        ("gets", "then the Gets"),
        ("finalize", "then Finalize"),
        ("exit", "then until srun exits"),
    ):
        metric = between(f"at_{previous}", f"at_{mark}")
        title = f"srun, {ranks:,} ranks: {what}"
        target = Better(1) if mark == "fence" else None
        yield Row(f"srun-{ranks}-{mark}", title, job, metric, target, tier=Tier.FULL)
        previous = mark
    title = f"srun, {ranks:,} ranks: those last two together"
    metric = between("at_gets", "at_exit")
    yield Row(f"srun-{ranks}-end", title, job, metric, Better(1), tier=Tier.FULL)


def _sized(
    rows_at: Callable[[int], Iterator[Row]], *sizes: int, growth: float = 10 * LINEAR_SLACK
) -> Iterator[Row]:
    """The rows at each size, then at ten times each size, where the target bounds the growth."""
    for size in sizes:
        yield from rows_at(size)
    for size in sizes:
        for base, row in zip(rows_at(size), rows_at(10 * size), strict=True):
            patient = replace(row.experiment, timeout=10 * row.experiment.timeout)
            bound = Growth(growth, base.name)
            yield replace(row, experiment=patient, target=bound, tier=Tier.SCALE)


def _large_jobs() -> Iterator[Row]:
    for shape in ("maps", "by-rank"):
        yield from _large_job(1024, shape)
        yield from _sized(partial(_large_job, shape=shape), 131072)
        for row in _large_job(1048576, shape):
            # The host itself needs 4 GiB to list a million ranks.
            yield replace(row, tier=Tier.SCALE) if shape == "by-rank" else row


def all_rows() -> list[Row]:
    return [
        *_start_and_stop(),
        *_sized(_wire_up, 4, 64, 256),
        _wire_up_nonblocking(),
        *_stock_wire_up(),
        *(row for version in ("3.2", "4.2", "5.0", "6.1") for row in _under_openpmix(version)),
        *_sized(_fence, 2, 16, 64),
        *_sized(_get, 64, growth=CONSTANT),
        _get_many(),
        *_sized(_job_keys, 4096, growth=CONSTANT),
        *_sized(_get_uncollected, 16),
        *_messages(),
        *_collect(2),
        *_sized(_collect, 32),
        *_collect_on_many_nodes(),
        *_growing_work(),
        *_small_puts(),
        *_blobs(),
        *_large_jobs(),
        *_sized(_launch_true, 4, 64),
        *_sized(_launch_hello, 4, 64),
        _launch_hello_unhooked(),
        *_big_node(),
        _stacks(),
        *_sized(_pmi2, 64),
        *_sized(_srun, 48),
    ]
