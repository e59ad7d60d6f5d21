import numpy as np

from a2text.settings import Settings
from a2text.text.context import MAX_TURNS, NOBODY
from a2text.text.fields import TextPipeline, corpus_fields


def fields(names, settings=None, **columns):
    path = TextPipeline((settings or Settings()).text_options())
    return corpus_fields(names, {role: np.array(v, object) for role, v in columns.items()}, path)


def rows(field):
    return [row.tolist() for row in field]


def test_a_thread_keeps_its_latest_turns_and_the_last_is_the_parent():
    threads = ["\x1e".join(f"turn{i}" for i in range(9)), "", "old news\x1eturn8"]
    names = ["parent.normalised", "thread_distances", "echoes"]
    found = fields(names, text=["Turn8 turn0", "turn8", "no news"], parent=threads)
    assert found["parent.normalised"].tolist() == [b"turn8", b"", b"turn8"]
    assert rows(found["thread_distances"]) == [[1] * (MAX_TURNS - 1) + [0], [], [1, 1, 0]]
    assert rows(found["echoes"]) == [[1, 0], [0], [0, 1]]


def test_names_match_in_any_case_and_the_deleted_are_nobody():
    names = ["Ann", " ann ", "u/ANN", "NA", "", "[deleted]", "[Deleted] "]
    found = fields(["author"], text=names, author=names)["author"]
    assert found[0] == found[1] == found[2] != found[3]
    assert (found == NOBODY).tolist() == [False] * 4 + [True] * 3


def test_abusive_words_become_one_token_but_identity_terms_do_not():
    found = fields(["words"], Settings(abusive_words="packaged"), text=["Moron bastard gay cake"])
    words = rows(found["words"])[0]
    assert words[0] == words[1]
    assert len(set(words)) == 3


def test_a_users_list_replaces_the_packaged_one(tmp_path):
    (tmp_path / "list.txt").write_text("\ufeffCake\r\n\r\npie\r\n")
    settings = Settings(abusive_words=str(tmp_path / "list.txt"))
    words = rows(fields(["words"], settings, text=["cake pie moron"])["words"])[0]
    assert words[0] == words[1] != words[2]


def test_stop_words_are_dropped_after_tagging():
    texts = ["I want to book the flight", "the"]
    whole = fields(["words", "tags"], text=texts)
    dropped = fields(["words", "tags"], Settings(drop_stop_words=True), text=texts)
    for name in ("words", "tags"):
        assert rows(dropped[name]) == [rows(whole[name])[0][1::2], []]
