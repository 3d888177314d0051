"""Neo4j on loopback, with no password, from where `make servers` installs it."""

import contextlib
from pathlib import Path
from typing import Any

from bench.cloud.servers import SERVERS, Server


class Neo4j(Server):
    def running(
        self, folder: Path, quick_start: bool = True
    ) -> contextlib.AbstractContextManager[None]:
        """`quick_start` gives up the optimizing compiler, which a measurement must keep."""
        settings = {
            "server.default_listen_address": "127.0.0.1",
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": self.host,
            "server.bolt.advertised_address": self.host,
            "server.bolt.telemetry.enabled": "false",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": "256m",
            "db.tx_log.preallocate": "false",
            "dbms.security.auth_enabled": "false",
            "dbms.usage_report.enabled": "false",
        }
        if quick_start:
            # The older parser reads the same language, and needs no warming up.
            settings["internal.cypher.parser.antlr_enabled"] = "false"
        (folder / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        command = ["neo4j/java", "-Xmx1g", "-cp", str(SERVERS / "neo4j" / "lib" / "*")]
        command += ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if quick_start else []
        command += ["org.neo4j.server.CommunityEntryPoint"]
        return self._run([*command, f"--home-dir={folder}", f"--config-dir={folder}"], {}, folder)

    def driver(self) -> Any:
        import neo4j

        return neo4j.GraphDatabase.driver(f"bolt://{self.host}", telemetry_disabled=True)

    def _probe(self) -> None:
        super()._probe()
        with self.driver() as driver:
            driver.execute_query("RETURN 1")
