"""A social network with hubs, communities, reply threads and popular tags.

Node tables carry their many-to-one relationships as columns of keys. `knows` holds each pair once
and no loops, and no other relationship repeats a pair.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.draw import Array, Draw, distinct_pairs, joined, timestamps, zipf

COUNTRIES = 111
CITIES = 1_343
TAG_CLASSES = 71
TAGS = 16_080

# Sizes at scale 1. People grow more slowly than the rest, so degrees rise with the scale.
PEOPLE = 11_000
PEOPLE_GROWTH = 0.8
FRIENDSHIPS = 240_000
FORUMS = 100_000
MEMBERSHIPS = 2_300_000
MESSAGES_BY_DEPTH = (1_000_000, 950_000, 600_000, 350_000)  # posts, replies to them, and so on
LIKES = 2_200_000

INTERESTS_PER_PERSON = 26
TOPICS_PER_FORUM = 3
TAGS_PER_MESSAGE = 1.15
MOST_WORDS = 150
BROWSERS = ("Firefox", "Chrome", "Explorer", "Safari", "Opera")


def generate(scale: float, seed: int) -> dict[str, pa.Table]:
    """Every table of the graph, by name."""
    return _Network(scale, Draw(seed, "social")).tables


class _Network:
    """Builds the tables in dependency order, holding row numbers until a table is complete."""

    def __init__(self, scale: float, draw: Draw) -> None:
        self.scale = scale
        self.draw = draw
        self.tables: dict[str, pa.Table] = {}
        self.tag_popularity = draw.random.permutation(zipf(TAGS, 0.9))
        self.add_catalogues()
        self.add_people()
        self.add_friendships()
        self.add_forums()
        self.add_threads()
        self.add_messages()
        self.add_reactions()

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def add_edges(self, name: str, sources: Array, targets: Array, **properties: object) -> None:
        self.tables[name] = pa.table({"src": sources, "dst": targets, **properties})

    def add_tags(self, name: str, keys: Array, each: float) -> None:
        count = round(len(keys) * each)
        owners = self.draw.weighted(self.draw.popularity(len(keys), 0.7), count)
        owners, tags = distinct_pairs(owners, self.draw.weighted(self.tag_popularity, count))
        self.add_edges(name, keys[owners], tags)

    def add_catalogues(self) -> None:
        draw = self.draw
        self.city_country = draw.weighted(zipf(COUNTRIES), CITIES)
        for name, count, foreign_keys in (
            ("Country", COUNTRIES, {}),
            ("City", CITIES, {"isPartOf": self.city_country}),
            ("TagClass", TAG_CLASSES, {}),
            ("Tag", TAGS, {"hasType": draw.weighted(zipf(TAG_CLASSES), TAGS)}),
        ):
            columns = {"id": np.arange(count), "name": draw.names(count), **foreign_keys}
            self.tables[name] = pa.table(columns)

    def add_people(self) -> None:
        draw = self.draw
        count = max(20, round(PEOPLE * self.scale**PEOPLE_GROWTH))
        cities = draw.random.integers(0, CITIES, count)
        self.people = draw.sparse_keys(count)
        self.activity = draw.popularity(count, 1.05)
        self.homeland = self.city_country[cities]
        self.tables["Person"] = pa.table(
            {
                "id": self.people,
                "firstName": draw.common(draw.names(2_000), count, 0.7),
                "lastName": draw.common(draw.names(8_000), count, 0.7),
                "gender": draw.common(("female", "male"), count, 0),
                "birthday": draw.dates(1960, 2000, count),
                "created": timestamps(draw.times(count)),
                "address": draw.addresses(count),
                "browser": draw.common(BROWSERS, count),
                "livesIn": cities,
            }
        )
        self.add_tags("hasInterest", self.people, INTERESTS_PER_PERSON)

    def add_friendships(self) -> None:
        draw = self.draw
        count = self.scaled(FRIENDSHIPS)
        first = draw.weighted(self.activity, count)
        anyone = draw.weighted(self.activity, count)
        compatriots = draw.related(self.homeland[anyone], anyone, self.homeland[first])
        second = np.where(draw.chance(0.4, count), compatriots % len(self.people), anyone)
        low, high = distinct_pairs(np.minimum(first, second), np.maximum(first, second))
        low, high = low[low != high], high[low != high]
        self.friendships = np.append(low, high), np.append(high, low)
        self.add_edges(
            "knows",
            self.people[low],
            self.people[high],
            created=timestamps(draw.times(len(low))),
            weight=draw.random.integers(1, 41, len(low)) / 4,  # quarters add up exactly
        )

    def near(self, people: Array, share_of_friends: float) -> Array:
        """For each of `people`, one of their friends or else anyone who is active."""
        friends = self.draw.related(*self.friendships, people)
        anyone = self.draw.weighted(self.activity, len(people))
        return np.where(self.draw.chance(share_of_friends, len(people)), friends, anyone)

    def add_forums(self) -> None:
        draw = self.draw
        count = self.scaled(FORUMS)
        moderators = draw.weighted(self.activity, count)
        created = draw.times(count)
        self.forums = draw.sparse_keys(count)
        self.tables["Forum"] = pa.table(
            {
                "id": self.forums,
                "title": joined(
                    draw.common(("Album of", "Wall of", "Group for"), count),
                    draw.common(draw.names(20_000), count, 0.5),
                ),
                "created": timestamps(created),
                "hasModerator": self.people[moderators],
            }
        )
        forums = draw.weighted(draw.popularity(count, 1.0), self.scaled(MEMBERSHIPS))
        self.memberships = distinct_pairs(forums, self.near(moderators[forums], 0.5))
        forums, members = self.memberships
        joined_at = timestamps(draw.after(created[forums], 30))
        self.add_edges("hasMember", self.forums[forums], self.people[members], created=joined_at)
        self.add_tags("hasTopic", self.forums, TOPICS_PER_FORUM)

    def add_threads(self) -> None:
        """Decides each message's place, author and time. Posts are the first rows."""
        draw = self.draw
        posts, *replies = map(self.scaled, MESSAGES_BY_DEPTH)
        self.post_forum = draw.weighted(draw.popularity(len(self.forums), 0.8), posts)
        self.author = draw.related(*self.memberships, self.post_forum) % len(self.people)
        self.sent = draw.times(posts)
        self.parent = np.full(posts, -1)
        level_start = 0
        for count in replies:
            level_size = len(self.parent) - level_start
            parents = level_start + draw.weighted(draw.popularity(level_size, 1.1), count)
            level_start += level_size
            self.parent = np.append(self.parent, parents)
            self.author = np.append(self.author, self.near(self.author[parents], 0.6))
            self.sent = np.append(self.sent, draw.after(self.sent[parents], 0.5))

    def add_messages(self) -> None:
        draw = self.draw
        count = len(self.parent)
        is_post = self.parent < 0
        self.messages = draw.sparse_keys(count)
        words = np.clip(draw.random.lognormal(2.2, 0.7, count), 1, MOST_WORDS).astype(np.int64)
        content = draw.text(np.where(~is_post & draw.chance(0.55, count), 1, words))
        abroad = draw.random.integers(0, COUNTRIES, count)
        authors = self.tables["Person"].select(["address", "browser"]).take(self.author)
        self.tables["Message"] = pa.table(
            {
                "id": self.messages,
                "kind": pa.array(["comment", "post"]).take(is_post.astype(np.int8)),
                "created": timestamps(self.sent),
                "address": authors["address"],
                "browser": authors["browser"],
                "content": content,
                "length": pc.utf8_length(content).cast(pa.int64()),
                "hasCreator": self.people[self.author],
                "sentFrom": np.where(draw.chance(0.05, count), abroad, self.homeland[self.author]),
                "postedIn": pa.array(np.resize(self.forums[self.post_forum], count), mask=~is_post),
                "replyOf": pa.array(self.messages[self.parent], mask=is_post),
            }
        )

    def add_reactions(self) -> None:
        draw = self.draw
        liked = draw.weighted(draw.popularity(len(self.messages), 1.6), self.scaled(LIKES))
        fans, liked = distinct_pairs(self.near(self.author[liked], 0.5), liked)
        liked_at = timestamps(draw.after(self.sent[liked], 2))
        self.add_edges("likes", self.people[fans], self.messages[liked], created=liked_at)
        self.add_tags("hasTag", self.messages, TAGS_PER_MESSAGE)
