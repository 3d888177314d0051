import datetime
from random import Random

import pyarrow as pa
import pytest

import gravel
from bench.cloud.servers import NotInstalledError
from bench.spark_cluster import Spark

PEOPLE = 600
HUB = "person 7"


@pytest.fixture(scope="session")
def cluster():
    pytest.importorskip("pyspark")
    # Short jobs end before the JVM's slower compiler could repay its work.
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    return Spark({f"spark.{role}.extraJavaOptions": quick for role in ("driver", "executor")})


@pytest.fixture(scope="session")
def spark(cluster, tmp_path_factory):
    try:
        with cluster.running(tmp_path_factory.mktemp("spark")) as session:
            yield session
    except NotInstalledError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def tables():
    """A graph with a hub, parallel edges, nodes without edges, nulls and awkward names."""
    random = Random(1)
    names = [f"person {i}" for i in range(PEOPLE)]
    people = {
        "name": random.sample(names, PEOPLE),
        "age": pa.array([random.choice([None, *range(20, 30)]) for _ in names], pa.int32()),
        "born.on": [datetime.date(1990, 1, 1) + datetime.timedelta(i) for i in range(PEOPLE)],
        "tags": [[f"t{i % 5}"] * (i % 3) for i in range(PEOPLE)],
    }
    sources = [HUB] * 1500 + random.choices(names[:150], k=1500)
    knows = {
        "from": sources,
        "to": random.choices(names, k=len(sources)),
        "source": [random.randrange(8) / 4 for _ in sources],
    }
    lives = {"who": names[::2], "where": pa.array([i % 9 for i in range(PEOPLE // 2)], pa.int32())}
    return {
        "Person": pa.table(people),
        "City": pa.table({"id": range(10), "title": [f"città {i}" for i in range(10)]}),
        ("Person", "knows", "Person"): pa.table(knows),
        ("Person", "livesIn", "City"): pa.table(lives),
    }


@pytest.fixture(scope="session")
def local(tables):
    """The same graph, loaded in this process."""
    with gravel.Database(threads=2) as database, database.connect() as connection:
        for name, table in tables.items():
            ends = "" if isinstance(name, str) else f"(from='{name[0]}', to='{name[2]}')"
            label = name if isinstance(name, str) else name[1]
            connection.execute(f"COPY {label} FROM $table {ends}", {"table": table})
        yield connection
