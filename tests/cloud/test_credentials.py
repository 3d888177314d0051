"""Where credentials come from, how they are renewed, and where they never go."""

import json
import re

import pytest

import gravel
from bench.cloud.proxy import Answer
from tests.cloud.support import failure, noise, parquet, refusal, serve, written

ONE = parquet({"x": [1]})
TABLE = noise(100_000)
LARGE = parquet(TABLE, use_dictionary=False)


@pytest.fixture
def keyless(s3):
    """A bucket with one file, whose options name only the endpoint."""
    s3.put("t.parquet", ONE)
    s3.options = {"ENDPOINT_OVERRIDE": s3.proxy.url}
    return s3


def temporary_credentials(minio):
    answer = minio.request("POST", "/", b"Action=AssumeRole&Version=2011-06-15", service="sts")
    names = ["AccessKeyId", "SecretAccessKey", "SessionToken"]
    return [re.search(f"<{name}>(.*?)<", answer.decode())[1] for name in names]


def profile(name, key, secret, token=""):
    keys = f"aws_access_key_id = {key}\naws_secret_access_key={secret}\r\n"
    return f"# A comment\n[{name}]\n{keys}aws_session_token = {token}\n"


@pytest.mark.parametrize(
    "names",
    [
        ("S3_ACCESS_KEY_ID", "S3_SECRET_ACCESS_KEY", "S3_SESSION_TOKEN", "S3_ENDPOINT"),
        ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL"),
        ("OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET", "OSS_SESSION_TOKEN", "OSS_ENDPOINT"),
    ],
)
def test_every_name_is_an_option_and_a_variable(keyless, minio, monkeypatch, names):
    monkeypatch.setenv("ENDPOINT_OVERRIDE", keyless.options.pop("ENDPOINT_OVERRIDE") + "/unused")
    settings = dict(zip(names, [*temporary_credentials(minio), keyless.proxy.url], strict=True))
    assert keyless.load("t.parquet", CREDENTIALS_KIND="explicit", **settings) == [[1]]
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert keyless.load("t.parquet") == [[1]]
    assert "needs the options" in str(
        failure(keyless.load, "t.parquet", CREDENTIALS_KIND="Explicit")
    )


def test_options_win_and_are_not_mixed_with_the_environment(s3, monkeypatch):
    s3.put("t.parquet", ONE)
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]:
        monkeypatch.setenv(name, "other")
    assert s3.load("t.parquet") == [[1]]
    assert "set both" in str(failure(s3.load, "t.parquet", S3_SECRET_ACCESS_KEY=None))


def test_anonymous_requests_are_unsigned(s3):
    s3.put("t.parquet", ONE)
    assert "was anonymous" in str(failure(s3.load, "t.parquet", CREDENTIALS_KIND="Anonymous"))
    assert not any("authorization" in request.headers for request in s3.proxy.requests)


def test_profiles(keyless, minio, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("AWS_SHARED_CREDENTIALS_FILE")
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(profile("default", minio.key, "wrong"))
    (tmp_path / "config").write_text(
        profile("profile work", minio.key, minio.secret) + "[profile sso]\nsso_session = company\n"
    )
    assert "SignatureDoesNotMatch" in str(failure(keyless.load, "t.parquet"))
    assert keyless.load("t.parquet", AWS_PROFILE="work") == [[1]]
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert keyless.load("t.parquet") == [[1]]
    assert "export-credentials" in str(failure(keyless.load, "t.parquet", AWS_PROFILE="sso"))
    assert "'play' is in neither" in str(failure(keyless.load, "t.parquet", AWS_PROFILE="play"))


def expire_after_opening(bucket, token, renew):
    def rule(request):
        if (
            request.headers["x-amz-security-token"] == token
            and "=-" not in request.headers["range"]
        ):
            renew()
            return refusal(400, "ExpiredToken")

    bucket.put("large.parquet", LARGE)
    bucket.proxy.rule = rule


def test_a_token_that_expires_is_renewed_from_the_profile(keyless, minio, tmp_path):
    old, new = temporary_credentials(minio), temporary_credentials(minio)
    (tmp_path / "credentials").write_text(profile("default", *old))
    expire_after_opening(keyless, old[2], lambda: None)
    assert "Renew" in str(failure(keyless.load, "large.parquet"))

    def renew():
        (tmp_path / "next").write_text(profile("default", *new))
        (tmp_path / "next").replace(tmp_path / "credentials")

    expire_after_opening(keyless, old[2], renew)
    assert keyless.load("large.parquet", "RETURN collect(c0)") == [[TABLE["c0"]]]


def test_instance_metadata_is_used_only_when_named(keyless, minio, web, monkeypatch):
    offered = [temporary_credentials(minio)]

    def metadata(request):
        if request.method == "PUT":
            return Answer(200, b"session")
        if request.headers.get("x-aws-ec2-metadata-token") != "session":
            return Answer(401)
        fields = dict(zip(["AccessKeyId", "SecretAccessKey", "Token"], offered[-1], strict=True))
        is_role = request.target.endswith("/security-credentials/reader")
        return Answer(200, json.dumps(fields).encode() if is_role else b"reader")

    web.rule = metadata
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", web.url)
    named = {"CREDENTIALS_KIND": "InstanceMetadata"}
    assert "DISABLED" in str(failure(keyless.load, "t.parquet", **named))
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    assert "There are no credentials" in str(failure(keyless.load, "t.parquet"))
    assert not web.requests
    expire_after_opening(
        keyless, offered[0][2], lambda: offered.append(temporary_credentials(minio))
    )
    assert keyless.load("large.parquet", "RETURN collect(c0)", **named) == [[TABLE["c0"]]]


@pytest.mark.parametrize("bucket", ["gs", "az"], indirect=True)
def test_a_bearer_token(bucket):
    def check_token(request):
        is_known = request.headers["authorization"] == "Bearer token"
        return serve(request, ONE) if is_known else Answer(401)

    bucket.proxy.rule = check_token
    bucket.options = {"ENDPOINT_OVERRIDE": bucket.proxy.url}
    assert bucket.load("t.parquet", BEARER_TOKEN="token") == [[1]]
    assert failure(bucket.load, "t.parquet", BEARER_TOKEN="other").detail == "AccessDenied"


def test_azure_signatures_and_connection_strings(azure, azurite, monkeypatch):
    endpoint = azure.options["ENDPOINT_OVERRIDE"]
    with_key = f"AccountName={azurite.account};AccountKey={azurite.key};BlobEndpoint={endpoint};"
    with_signature = f"BlobEndpoint={endpoint};SharedAccessSignature={azurite.shared_access()}"
    for number, azure.options in enumerate(
        [
            {"AZURE_STORAGE_CONNECTION_STRING": with_key},
            {"AZURE_STORAGE_CONNECTION_STRING": with_signature},
            {
                "AZURE_STORAGE_ENDPOINT": endpoint,
                "AZURE_STORAGE_SAS_TOKEN": f"?{azurite.shared_access()}",
            },
        ]
    ):
        azure.export(f"RETURN {number} AS x", "t/1.parquet")
        assert azure.load("t") == [[number]]
    error = failure(
        azure.export, "RETURN 1", "t.csv", AZURE_STORAGE_SAS_TOKEN=azurite.shared_access("r")
    )
    assert "AZURE_STORAGE_SAS_TOKEN" in str(error) and "sig=" not in str(error)
    azure.options = {}
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", with_key)
    assert azure.load("t") == [[2]]


def test_a_wrong_secret_is_named_but_not_shown(bucket):
    bucket.put("t.parquet", ONE)
    name = "AZURE_STORAGE_KEY" if bucket.scheme == "az" else "S3_SECRET_ACCESS_KEY"
    error = failure(bucket.load, "t.parquet", **{name: "hush"})
    assert error.detail == "AccessDenied"
    assert name in str(error) and "hush" not in str(error)


def test_a_store_redirect_is_followed_without_credentials(s3, web):
    web.rule = lambda request: serve(request, LARGE)
    s3.proxy.rule = lambda request: Answer(307, headers={"Location": f"{web.url}/t"})
    assert s3.load("t.parquet", "RETURN collect(c0)", S3_SESSION_TOKEN="hush") == [[TABLE["c0"]]]
    names = {name for request in web.requests for name in request.headers}
    assert names == {"host", "user-agent", "accept", "range"}


def test_secrets_are_in_no_plan_error_or_stored_file(s3, minio, tmp_path):
    s3.put("t.parquet", ONE)
    source = f"'{s3.url('t.parquet')}' {written(s3.options)}"
    with gravel.Database(tmp_path / "db") as db:
        conn = db.connect()
        shown = [
            str(list(conn.execute(f"{verb} LOAD FROM {source} RETURN *")))
            for verb in ["EXPLAIN", "PROFILE"]
        ]
        shown += [
            str(failure(conn.execute, f"LOAD FROM {source} {rest}")) for rest in ["RETURN y", ")"]
        ]
        conn.execute(f"COPY t FROM {source[:-1]}, commit_every=1)")
        shown += [
            path.read_text("latin-1") for path in (tmp_path / "db").iterdir() if path.name != "lock"
        ]
    assert not [text for text in shown if minio.secret in text]
