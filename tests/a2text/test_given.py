"""A value that the user gave wins over a config, even if it is the default."""

import copy
import dataclasses
import pickle
from pathlib import Path

import pytest
from sklearn.base import clone

import a2text
from a2text import SarcasmClassifier, Settings
from a2text.training.plan import Plan
from tests import runs, toy

CONFIG = "three.toml"


class Planned(Exception):
    """Carries the settings that a training was about to use."""


@pytest.fixture(autouse=True)
def stop_before_training(tmp_path, monkeypatch):
    def stop(plan, *_):
        raise Planned(plan.settings)

    monkeypatch.setattr(Plan, "carry_out", stop)
    monkeypatch.chdir(tmp_path)
    runs.write_rows("rows.csv")
    Path(CONFIG).write_text("folds = 3\nseed = 7\n[set.stats_mlp]\nlearning_rate = 0.5\n")


def planned(function, *arguments, **named):
    with pytest.raises(Planned) as stopped:
        function(*arguments, **named)
    return stopped.value.args[0]


def trained_with(settings):
    return planned(a2text.train, "rows.csv", "run", settings, config=CONFIG)


def fitted_with(model):
    rows = toy.frame(40)
    return planned(model.fit, rows["text"], rows["label"])


def pickled(one):
    return pickle.loads(pickle.dumps(one))


def same(one):
    return one


@pytest.mark.parametrize("passed_on", [same, copy.deepcopy, pickled])
@pytest.mark.parametrize(("given", "folds"), [({}, 3), ({"folds": 5}, 5)])
def test_settings_win_only_where_they_were_given(passed_on, given, folds):
    found = trained_with(passed_on(Settings(**given)))
    assert (found.folds, found.seed) == (folds, 7)


def test_replacing_one_setting_leaves_the_others_to_the_config():
    found = trained_with(dataclasses.replace(Settings(), folds=4))
    assert (found.folds, found.seed) == (4, 7)


@pytest.mark.parametrize("passed_on", [same, clone, pickled])
@pytest.mark.parametrize(("given", "folds"), [({}, 3), ({"folds": 5}, 5)])
def test_the_estimators_parameters_win_only_where_they_were_given(passed_on, given, folds):
    found = fitted_with(passed_on(SarcasmClassifier(config=CONFIG, **given)))
    assert (found.folds, found.seed) == (folds, 7)


@pytest.mark.parametrize("passed_on", [same, clone])
def test_set_params_wins(passed_on):
    found = fitted_with(passed_on(SarcasmClassifier(config=CONFIG).set_params(folds=5)))
    assert (found.folds, found.seed) == (5, 7)


def test_set_params_on_a_clone_leaves_the_original_to_the_config():
    model = SarcasmClassifier(config=CONFIG)
    clone(model).set_params(folds=5)
    assert fitted_with(model).folds == 3


def test_a_members_default_wins_through_set_params():
    model = SarcasmClassifier(config=CONFIG)
    usual = SarcasmClassifier().get_params()["stats_mlp__learning_rate"]
    assert fitted_with(model).options_of("stats_mlp") == {"learning_rate": 0.5}
    model.set_params(stats_mlp__learning_rate=usual)
    assert fitted_with(clone(model)).options_of("stats_mlp") == {"learning_rate": usual}


@pytest.mark.parametrize(("flags", "folds"), [("", 3), ("--folds 5", 5)])
def test_flags_win_only_where_they_were_given(flags, folds):
    found = planned(runs.attempt, f"train rows.csv --out run --config {CONFIG} {flags}")
    assert (found.folds, found.seed) == (folds, 7)
