"""The tables of the data sets, from which the files and every engine's DDL are derived."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    """A property. `width` bounds a string's bytes, for engines that must be told."""

    name: str
    type: str
    width: int = 64


@dataclass(frozen=True)
class Nodes:
    """A node table, keyed by its first column."""

    name: str
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Edges:
    """A relationship table, whose files begin with the keys `src` and `dst`.

    A `many_to_one` table has no properties; in SQL it is a column of its source's table.
    """

    name: str
    source: Nodes
    target: Nodes
    columns: tuple[Column, ...] = ()
    many_to_one: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Graph:
    """Tables that are loaded into one database."""

    name: str
    nodes: tuple[Nodes, ...]
    edges: tuple[Edges, ...] = ()

    def foreign_keys(self, nodes: Nodes) -> list[Edges]:
        """The relationships that SQL keeps as columns of `nodes`."""
        return [edges for edges in self.edges if edges.many_to_one and edges.source == nodes]


ID = Column("id", "INT64")
NAME = Column("name", "STRING")
CREATED = Column("created", "TIMESTAMP")
BROWSER = Column("browser", "STRING", 16)
ADDRESS = Column("address", "STRING", 16)

COUNTRY = Nodes("Country", (ID, NAME))
CITY = Nodes("City", (ID, NAME))
TAG_CLASS = Nodes("TagClass", (ID, NAME))
TAG = Nodes("Tag", (ID, NAME))
FORUM = Nodes("Forum", (ID, Column("title", "STRING"), CREATED))
PERSON = Nodes(
    "Person",
    (
        ID,
        Column("firstName", "STRING"),
        Column("lastName", "STRING"),
        Column("gender", "STRING", 8),
        Column("birthday", "DATE"),
        CREATED,
        ADDRESS,
        BROWSER,
    ),
)
MESSAGE = Nodes(
    "Message",
    (
        ID,
        Column("kind", "STRING", 8),
        CREATED,
        ADDRESS,
        BROWSER,
        Column("content", "STRING", 2000),
        Column("length", "INT64"),
    ),
)

SOCIAL = Graph(
    "social",
    (COUNTRY, CITY, TAG_CLASS, TAG, PERSON, FORUM, MESSAGE),
    (
        Edges("isPartOf", CITY, COUNTRY, many_to_one=True),
        Edges("hasType", TAG, TAG_CLASS, many_to_one=True),
        Edges("livesIn", PERSON, CITY, many_to_one=True),
        Edges("hasModerator", FORUM, PERSON, many_to_one=True),
        Edges("hasCreator", MESSAGE, PERSON, many_to_one=True),
        Edges("sentFrom", MESSAGE, COUNTRY, many_to_one=True),
        Edges("postedIn", MESSAGE, FORUM, many_to_one=True),
        Edges("replyOf", MESSAGE, MESSAGE, many_to_one=True),
        Edges("knows", PERSON, PERSON, (CREATED, Column("weight", "DOUBLE"))),
        Edges("hasInterest", PERSON, TAG),
        Edges("likes", PERSON, MESSAGE, (CREATED,)),
        Edges("hasMember", FORUM, PERSON, (CREATED,)),
        Edges("hasTopic", FORUM, TAG),
        Edges("hasTag", MESSAGE, TAG),
    ),
)

ACCOUNT = Nodes(
    "Account",
    (
        Column("id", "STRING", 24),
        Column("holder", "STRING"),
        Column("opened", "DATE"),
        Column("balance", "INT64"),
        Column("risk", "DOUBLE"),
    ),
)
PAYS = Edges("pays", ACCOUNT, ACCOUNT, (Column("amount", "INT64"), CREATED))
PAYMENTS = Graph("payments", (ACCOUNT,), (PAYS,))

_WIDE_TYPES = ("INT64", "DOUBLE", "STRING", "INT64", "TIMESTAMP", "STRING")
READING = Nodes(
    "Reading", (ID, *(Column(f"c{number}", type) for number, type in enumerate(_WIDE_TYPES * 10)))
)
WIDE = Graph("wide", (READING,))

BALANCE = Nodes("Balance", (ID, Column("amount", "INT64"), CREATED))
LEDGER = Graph("ledger", (BALANCE,))
