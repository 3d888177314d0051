"""The programs in examples/jobs, which check their own results."""

import os
import pathlib
import subprocess
import sys

import pytest

from bench.cloud.proxy import Answer
from tests.cloud.support import first_times, refusal, serve
from tests.cloud.test_credentials import temporary_credentials

JOBS = pathlib.Path(__file__).resolve().parents[2] / "examples" / "jobs"


def run(name, *arguments, **environment):
    command = [sys.executable, JOBS / f"{name}.py", os.environ.get("GRAVEL_JOB_SIZE", "20")]
    subprocess.run([*command, *arguments], env=os.environ | environment, check=True, timeout=900)


@pytest.mark.parametrize("name", ["graph_rag", "neo4j_to_lake", "customer_stream"])
def test_local_jobs(name):
    run(name)


def test_fraud_rings_under_a_temporary_role_on_a_busy_store(s3, minio):
    s3.proxy.rule = first_times(
        2,
        refusal(503, "SlowDown"),
        lambda asked: asked.method == "PUT" and "alerts" in asked.target,
    )
    names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
    keys = dict(zip(names, temporary_credentials(minio), strict=True))
    run("fraud_rings", "--lake", s3.url("fraud"), AWS_ENDPOINT_URL=s3.proxy.url, **keys)


def test_an_archive_behind_a_redirect(secure_web, certificate, tmp_path):
    def answer(request):
        if request.target.startswith("/latest/"):
            return Answer(302, headers={"Location": request.target.removeprefix("/latest")})
        file = tmp_path / request.target.lstrip("/")
        return serve(request, file.read_bytes()) if file.is_file() else Answer(404)

    secure_web.rule = answer
    arguments = ["--site", tmp_path, "--url", f"{secure_web.url}/latest"]
    run("published_archive", *arguments, SSL_CERT_FILE=str(certificate))
