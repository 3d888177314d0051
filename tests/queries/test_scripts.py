"""Runs every query script in every mode. No mode may change an answer."""

import pathlib
import re
import tempfile

import pytest

import gravel
from tests.queries.script import check_statement, read_cases

SETTINGS = {
    "default": {},
    "tiny_batches": {"batch_rows": 2},
    "optimizer_off": {"optimizer": False},
    "one_thread": {"parallel": False},
    "reopened": {},
    "checkpointed": {},
    "mounted": {},
}
READS = re.compile(r"(OPTIONAL|MATCH|WITH|UNWIND|RETURN|LOAD|CALL [({])")
WRITES = re.compile(r"\b(CREATE|MERGE|SET|REMOVE|DELETE)\b")
SCRIPTS = sorted(pathlib.Path(__file__).parent.glob("*.test"))
CASES = [case for script in SCRIPTS for case in read_cases(script)]


class Session:
    def __init__(self, mode, on_disk):
        self.mode = mode
        self.path = "database" if on_disk else None
        self.open()

    def open(self):
        self.database = gravel.Database(self.path, threads=3)
        self.connection = self.database.connect()
        self.connection.configure(**SETTINGS[self.mode])

    def reopen(self):
        self.database.close()
        self.open()

    def run(self, step):
        if step.kind == "file":
            path = pathlib.Path(step.text)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(line + "\n" for line in step.lines), encoding="utf-8")
        elif step.kind == "reopen":
            self.reopen()
        else:
            check_statement(self.connection, step)
            self.after_statement()
            if self.mode == "mounted":
                self.repeat_on_an_archive(step)

    def repeat_on_an_archive(self, step):
        """A query that only reads is asked again, of an export of the database as it is now."""
        if self.connection.in_transaction or step.error or not READS.match(step.text):
            return
        if WRITES.search(step.text):
            return
        with tempfile.TemporaryDirectory() as folder:
            self.connection.execute("EXPORT DATABASE $folder", {"folder": folder})
            with gravel.Database(folder, mode="r", threads=3) as db, db.connect() as mounted:
                check_statement(mounted, step)
                mounted.check()

    def after_statement(self):
        if self.connection.in_transaction:
            return
        if self.mode == "reopened":
            self.reopen()
        elif self.mode == "checkpointed":
            self.connection.execute("CHECKPOINT")


@pytest.mark.parametrize("mode", SETTINGS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_script(case, mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reopens = any(step.kind == "reopen" for step in case.steps)
    session = Session(mode, on_disk=reopens or mode in ("reopened", "checkpointed"))
    try:
        for step in case.steps:
            session.run(step)
        session.connection.check()
    finally:
        session.database.close()
