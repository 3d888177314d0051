"""A standalone Spark on loopback: a master and two workers, each a process with one core."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.cloud.servers import NotInstalledError, Server

WORKERS = 2
_HOST = "127.0.0.1"
_START_SECONDS = 300
# For the master and the workers, which do little.
_LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dspark.master.rest.enabled=false"


class Spark(Server):
    def __init__(self, settings: dict[str, str] | None = None) -> None:
        super().__init__()
        self.url = f"spark://{self.host}"
        self.workers: list[subprocess.Popen[bytes]] = []
        self._settings = settings or {}
        self._processes: list[subprocess.Popen[bytes]] = []

    def _start(self, role: str, *arguments: str) -> "subprocess.Popen[bytes]":
        import pyspark

        home = Path(pyspark.__file__).parent
        name = f"org.apache.spark.deploy.{role.lower()}.{role}"
        command = [str(home / "bin" / "spark-class"), name, "--host", _HOST, "--webui-port", "0"]
        with (self._folder / f"{role}-{len(self._processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [*command, *arguments],
                env={**os.environ, "SPARK_HOME": str(home), "SPARK_DAEMON_JAVA_OPTS": _LIGHT_JVM},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def start_worker(self) -> None:
        folder = str(self._folder / f"worker-{len(self._processes)}")
        resources = ["--cores", "1", "--memory", "2g", "--work-dir", folder]
        self.workers.append(self._start("Worker", *resources, self.url))

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        """A worker takes its executor with it, as when their machine is lost."""
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _wait_for_master(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and self._processes[0].poll() is None:
            with contextlib.suppress(OSError):
                return self._probe()
            time.sleep(0.2)
        raise RuntimeError(f"Spark's master did not start; see the logs in {self._folder}")

    def _session(self) -> Any:
        from pyspark.sql import SparkSession

        settings = {
            "spark.master": self.url,
            "spark.driver.host": _HOST,
            "spark.driver.bindAddress": _HOST,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.default.parallelism": str(WORKERS),
            "spark.sql.shuffle.partitions": str(WORKERS),
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": str(self._folder / "warehouse"),
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.locality.wait": "0",
            **self._settings,
        }
        return SparkSession.builder.config(map=dict(settings)).getOrCreate()

    @contextlib.contextmanager
    def running(self, folder: Path) -> Iterator[Any]:
        """Gives a SparkSession. Its tasks run this Python, and import the same gravel."""
        if not shutil.which("java"):
            raise NotInstalledError("Spark needs Java 17 or later, and there is no `java`")
        self._folder = folder
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        os.environ.update(
            SPARK_LOCAL_IP=_HOST,
            SPARK_LOCAL_DIRS=str(folder),
            PYSPARK_PYTHON=sys.executable,
            PYTHONPATH=os.pathsep.join(os.path.abspath(path) for path in paths if path),
            AWS_EC2_METADATA_DISABLED="true",
        )
        try:
            self._start("Master", "--port", str(self.port))
            self._wait_for_master()
            for _ in range(WORKERS):
                self.start_worker()
            with self._session() as session:
                yield session
        finally:
            for process in self._processes:
                self.kill(process)
