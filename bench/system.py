"""Measurements from Linux: memory, disk use, the processor's name and the cost of a sync."""

import os
import platform
import re
import tempfile
import time
from pathlib import Path

_BLOCK_BYTES = 512
_LOG_RECORD_BYTES = 128
_SYNCS = 500


def _kilobyte_field(path: str, name: str) -> int:
    found = re.search(rf"^{name}:\s*(\d+) kB", Path(path).read_text(), re.MULTILINE)
    return int(found[1]) * 1024 if found else 0


def total_memory() -> int:
    return _kilobyte_field("/proc/meminfo", "MemTotal")


def resident_memory(pid: int) -> int:
    return _kilobyte_field(f"/proc/{pid}/status", "VmRSS")


def peak_memory() -> int:
    """This process's most resident bytes, mapped files included, since the last reset."""
    return _kilobyte_field("/proc/self/status", "VmHWM")


def reset_peak_memory() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def disk_usage(path: Path) -> int:
    """Bytes allocated under `path`. Holes are free, and hard links count once."""
    files = [file.stat() for file in (path, *path.rglob("*")) if file.is_file()]
    return sum({file.st_ino: file.st_blocks for file in files}.values()) * _BLOCK_BYTES


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {total_memory() / 2**30:.0f} GiB"


def append_and_sync_seconds(folder: Path) -> float:
    """The mean time to append a small record to a file in `folder` and make it durable."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as log:
        start = time.perf_counter()
        for _ in range(_SYNCS):
            log.write(b"x" * _LOG_RECORD_BYTES)
            os.fdatasync(log.fileno())
        return (time.perf_counter() - start) / _SYNCS
