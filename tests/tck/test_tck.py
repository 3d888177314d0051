"""The whole kit as planned by default, and its clauses again in the modes that take other paths."""

import pytest

from .features import feature_names, kit_folder, read_feature
from .report import Tally
from .runner import Mode, run_scenario, use_main_time_zones

SCENARIO_COUNT = 3897

pytestmark = pytest.mark.skipif(
    not kit_folder().is_dir(), reason="GRAVEL_CORPUS does not hold the TCK"
)
use_main_time_zones()


def run_features(features, mode):
    tally = Tally()
    failures = []
    for feature in features:
        for scenario in read_feature(feature):
            failure = run_scenario(scenario, mode)
            tally.add(scenario, failure is None)
            if failure and not scenario.may_fail:
                failures.append(f"{scenario.name}\n{failure}")
    return tally, failures


def test_every_scenario_passes(capsys):
    tally, failures = run_features(feature_names(), Mode())
    with capsys.disabled():
        print("", *tally.lines(), sep="\n")
    assert not failures, "\n\n".join(failures)
    assert tally.run.total() == SCENARIO_COUNT


@pytest.mark.parametrize(
    "mode", [Mode(optimizer=False), Mode(batch_rows=1)], ids=["as_written", "single_rows"]
)
def test_clauses_pass_in_other_modes(mode):
    _, failures = run_features(
        [name for name in feature_names() if not name.startswith("expressions/")], mode
    )
    assert not failures, "\n\n".join(failures)
