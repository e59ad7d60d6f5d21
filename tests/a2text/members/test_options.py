import json

import pytest

import a2text
from a2text.assembly.member_set import assemble
from a2text.config import STUDIES, with_config
from a2text.members.registry import CONFIGURABLE
from a2text.parameters import from_options
from a2text.settings import Settings


def test_text_is_read_as_each_options_type():
    given = ["word_cnn.widths=[2, 5]", "word_cnn.learning-rate=3e-3", "cascade.tuned=False"]
    members = assemble({"word_cnn": "word_cnn", "cascade": "cascade"}, Settings(set=given)).members
    assert (members["word_cnn"].widths, members["word_cnn"].learning_rate) == ((2, 5), 0.003)
    assert members["cascade"].tuned is False


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("a2text.learnig_rate=1", "Did you mean 'a2text.learning_rate'"),
        ("a2txt.dropout=0", "Did you mean 'a2text'"),
        ("a2text.dropout=1", "from 0 to 0.95"),
        ("a2text.learning_rate=nan", "above 0"),
        ("a2text.hidden_units=2.5", "whole number"),
        ("tfidf.strengths=", "a list"),
        ("word_cnn.filters=8", "which this run lacks"),
        ("learning_rate=1", "MEMBER.OPTION=VALUE"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_written(
    option, message, toy_file, tmp_path, cli
):
    status, _, err = cli(
        "train", toy_file, "--out", tmp_path / "run", "--preset", "fast", "--set", option
    )
    assert (status, message in err, list(tmp_path.iterdir())) == (2, True, [])


def test_members_lists_defaults_that_can_be_set_again(cli):
    listed = json.loads(cli("members", "--json")[1])
    for name, entry in CONFIGURABLE.items():
        defaults = {option: about["default"] for option, about in listed[name]["options"].items()}
        assert entry.load().checked_options(defaults) == entry.load().defaults()
    assert "a2text.false_discovery_rate  0.05" in cli("members", "a2text")[1]


@pytest.mark.parametrize("study", sorted(path.stem for path in STUDIES.glob("*.toml")))
def test_each_studys_config_has_known_options(study):
    settings = from_options(Settings, with_config({"config": study}))
    checked = [
        CONFIGURABLE[name].load().checked_options(settings.options_of(name))
        for name in CONFIGURABLE
    ]
    assert sum(map(len, checked)) == len(settings.configured) > 0


def test_the_command_line_wins_over_a_config(tmp_path):
    (tmp_path / "c.toml").write_text(
        'members = ["tfidf"]\nfolds = 3\nlabel = "y"\n[a2text]\ndropout = 0.5\npatience = 4'
    )
    options = with_config(
        {"config": tmp_path / "c.toml", "preset": "fast", "set": ["a2text.dropout=0"]}
    )
    settings = from_options(Settings, options)
    assert (settings.members, settings.folds, options["labels"]) == ((), 3, "y")
    assert settings.options_of("a2text") == {"dropout": "0", "patience": 4}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fold = 3", "Did you mean 'folds'"),
        ("folds =", "not TOML"),
        ("encoder = 5", "one string"),
        ('drop_stop_words = "no"', "true or false"),
    ],
)
def test_a_wrong_config_is_refused(content, message, tmp_path):
    (tmp_path / "c.toml").write_text(content)
    with pytest.raises(a2text.InputError, match=message):
        with_config({"config": tmp_path / "c.toml"})
