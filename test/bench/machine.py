"""What the benchmark needs of this machine: our build, the peers, and a way to run a command."""

import contextlib
import ctypes
import fcntl
import os
import platform
import resource
import select
import shutil
import signal
import socket
import struct
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
SOURCE = BENCH.parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PEERS = Path(os.environ.get("PMIX_PEERS") or CACHE / "pmix-peers")
SYSTEM_PMIX = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "pmix2/lib")
OURS = "uvpmix"
TARGETS = ["bench-programs", "tools/pmixrun/pmixrun", "tools/pmixctl/pmixctl", "uvpmix-redirect"]

# Settings that would tune one side, or tie a launcher to an outer job.
FOREIGN_VARIABLES = ("PMI", "UVPMIX_", "OMPI_", "PRTE_", "MPIR_", "HYDRA_", "SLURM_", "LD_")


class Failure(Exception):
    """A contender gave no result. `outcome` is the word for the table."""

    def __init__(self, outcome: str, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


@dataclass(frozen=True)
class Library:
    """A libpmix.so.2 and the store that it is told to use."""

    release: str
    folder: Path
    store: str = ""  # left to itself, OpenPMIx picks its shared-memory store

    @property
    def name(self) -> str:
        return OURS if self.release == OURS else f"{self.release} {self.store or 'shmem'}"

    @property
    def file(self) -> Path:
        return self.folder / "libpmix.so.2"

    @property
    def variables(self) -> dict[str, str]:
        store = {"PMIX_MCA_gds": self.store} if self.store else {}
        return {"LD_LIBRARY_PATH": str(self.folder), **store}


@dataclass(frozen=True)
class Site:
    """Where one run finds its programs and keeps its files."""

    build: Path
    scratch: Path
    milliseconds: int  # how long a timed loop runs

    @property
    def ours(self) -> Library:
        return Library(OURS, self.build / "lib")

    @property
    def libraries(self) -> list[Library]:
        return [self.ours] + [
            self.openpmix(version, store)
            for version in ("4.2", "5.0", "6.1")
            for store in ("", "hash")
        ]

    def openpmix(self, version: str, store: str = "") -> Library:
        folders = {
            "3.2": self.build / "test/bench/pmix3",  # made on demand: see pmix3.c
            "4.2": SYSTEM_PMIX,
            "5.0": PEERS / "ompi5/lib",
            "6.1": PEERS / "pmix6/lib",
        }
        return Library(f"OpenPMIx {version}", folders[version], store)

    @property
    def pmixrun(self) -> str:
        return str(self.build / "tools/pmixrun/pmixrun")

    def program(self, name: str) -> str:
        return str(self.build / "test/bench" / f"bench-{name}")


def build_release(folder: Path) -> None:
    """Builds the library, pmixrun and the benchmark's programs, optimised."""
    steps = [["meson", "compile", "-C", str(folder), *TARGETS]]
    if not (folder / "build.ninja").exists():
        steps.insert(0, ["meson", "setup", "--buildtype=release", str(folder), str(SOURCE)])
    for step in steps:
        done = subprocess.run(
            step, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(f"{done.stdout}bench: the build failed")


def enter_private_network() -> bool:
    """Moves this process to a network with only loopback, as the peers listen on TCP."""
    new_network, new_user, set_flags, up = 0x40000000, 0x10000000, 0x8914, 1
    uid, gid = os.geteuid(), os.getegid()
    if ctypes.CDLL(None).unshare(new_network | (new_user if uid else 0)) != 0:
        return False
    try:
        if uid:
            Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
        with socket.socket() as handle:
            fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))
    except OSError as error:
        raise SystemExit(f"bench: no private network ({error}); try --shared-network") from error
    return True


def allow_many_files() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 16384), hard))


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder in memory if there is room: OpenPMIx keeps its shared store in files."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**32
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/dev/shm" if roomy else None) as name:
        yield Path(name)


def describe() -> dict[str, str]:
    """The hardware and the sources, for the record."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "processor": models[0] if models else platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "memory": f"{memory / 2**30:.0f} GiB",
        "kernel": "Linux " + ".".join(platform.release().split(".")[:2]),
        "load": f"{os.getloadavg()[0]:.2f}",
    }


def _exits_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    """Unlike Popen.wait, does not wake up to poll while something is being timed."""
    handle = os.pidfd_open(process.pid)
    try:
        return bool(select.select([handle], [], [], seconds)[0])
    finally:
        os.close(handle)


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    """Ends what is left of a command. A launcher gets the time to end its own ranks."""
    if not _exits_within(process, 0):
        os.killpg(process.pid, signal.SIGTERM)
        _exits_within(process, 2)
    os.killpg(process.pid, signal.SIGKILL)  # not yet reaped, so the id is still ours
    process.wait()


def execute(
    command: Sequence[str], variables: Mapping[str, str], scratch: Path, timeout: float
) -> str:
    """Runs a command with an empty $TMPDIR of its own, and returns what it printed."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN_VARIABLES)}
    with (
        tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile("a+", dir=scratch, errors="replace") as output,
        tempfile.TemporaryFile("a+", dir=scratch, errors="replace") as errors,
    ):
        for file in (output, errors):  # all the processes of a job write to these
            fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
        try:
            process = subprocess.Popen(
                command,
                env={**inherited, "TMPDIR": folder, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            raise Failure("failed", str(error)) from error
        try:
            finished = _exits_within(process, timeout)
        finally:
            _end_group(process)
        output.seek(0)
        errors.seek(0)
        if not finished:
            raise Failure("timed out", f"no result after {timeout:g} s")
        if process.returncode != 0:
            said = [line.strip() for line in errors if any(c.isalpha() for c in line)]
            raise Failure("failed", " / ".join(said[:3])[:300] or f"status {process.returncode}")
        return output.read()
