import html

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from a2text.corpora.cleaning import clean
from a2text.text.analysis import TextAnalysis
from a2text.text.options import AS_WRITTEN, TextOptions
from a2text.text.sequences import Frame
from a2text.text.tokens import lower, normalise, rewrite

PIECES = st.sampled_from(
    [
        " ",
        "#not",
        "/s",
        "@bob",
        "http://a.b",
        "n't",
        ":)",
        "😒",
        "é",
        "ﬁ",
        "\n",
        "&#x27;",
        "&amp;",
        "#146;",
        "&nbsp;",
        "&#1114112;",
        "&no;",
        "(irony)",
    ]
)
TEXTS = st.lists(PIECES | st.text(st.characters(max_codepoint=0x52F), max_size=5)).map("".join)


def normalised(text):
    return normalise(tf.constant([text])).numpy()[0].decode()


def tokens(text):
    return [
        token.decode()
        for token in TextAnalysis(tf.constant([text]), AS_WRITTEN).tokens.to_list()[0]
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Oh, GREAT!!! 3.5 stars...", "Oh , GREAT !!! 3.5 stars ..."),
        ("I don’t think it's #fine", "I do n't think it 's #fine"),
        ("@bob see https://a.b/c?d=1 or /u/alice", "<user> see <url> or <user>"),
        ("👨‍👩‍👧‍👦👍🏽🇬🇧🇫🇷1️⃣❤️", "👨‍👩‍👧‍👦 👍🏽 🇬🇧 🇫🇷 1️⃣ ❤️"),
        ("nice:) ok :-((", "nice :) ok :-(("),
        ("ｆｉｎｅ &amp; cafe\u0301", "fine & café"),
        ("太好 да", "太 好 да"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split()


@pytest.mark.parametrize(
    "marker",
    [" #sarcasm", " #SARCASM", "#Sarcastic", " #irony", " #Not", " #not #sarcasm", " ＃ｎｏｔ"]
    + [" /s", " /S ", "/s", "\n/s", " /s /s", " </s>", " /s.", " /s #not", " (/s)", " /sarcasm"]
    + [
        " (sarcasm)",
        "[Sarcasm]",
        " /s😂",
        "/s😂😂",
        " /sarcastic",
        " #beingsarcastic",
        " #SoSarcastic",
    ]
    + [" #ironie", " #ironía", " #sarcasm😒", " </sarcasm>", " #not#not"],
)
@pytest.mark.parametrize("text", ["What a day", "What a day!"])
def test_a_marker_leaves_no_trace(text, marker):
    assert normalised(text + marker) == text


@pytest.mark.parametrize(
    "text",
    [
        "#nothing",
        "#ironman",
        "30 km/s",
        "r/science",
        "and/so",
        "not",
        "#notícias",
        "100 Mbit/s",
        "at 60 frames/s",
        "#ironing",
        "so /sad",
    ],
)
def test_lookalikes_of_markers_stay(text):
    assert normalised(text) == text


@given(TEXTS)
def test_tokens_lose_nothing_but_spaces(text):
    assert "".join(tokens(text)) == normalised(text).replace(" ", "")


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_a_batch_is_tokenised_like_its_texts(texts):
    together = TextAnalysis(tf.constant(texts), AS_WRITTEN).tokens.to_list()
    assert [[token.decode() for token in row] for row in together] == list(map(tokens, texts))


@given(TEXTS)
def test_the_audit_cleans_text_as_the_models_do(text):
    assert clean([text]).to_pylist() == [normalised(text)]


def test_any_bytes_give_bounded_valid_text():
    assert normalised(b"a\xffb") == "a\ufffdb"
    assert len(normalised("\ufdfa" * 200_000)) <= 100_000
    assert len(normalised("a" + "\u0301\u0316" * 50_000)) < 10


def test_a_frame_keeps_opening_and_ending_between_start_and_end():
    rows = tf.ragged.constant([list(range(10, 20)), [30], []], tf.int32)
    assert Frame(rows, 5)(rows.values).numpy().tolist() == [
        [2, 10, 11, 12, 18, 19, 3],
        [2, 30, 3, 0, 0, 0, 0],
        [2, 3, 0, 0, 0, 0, 0],
    ]


def test_ngrams_are_counted_within_each_text():
    ngrams, counts = TextAnalysis(tf.constant(["a b a b", "", "A b"]), AS_WRITTEN).word_ngrams
    # Boundary, a, b and "a b" twice each; then "b a" and the two pairs with a boundary.
    assert sorted(counts[0].numpy()) == [1, 1, 1, 2, 2, 2, 2]
    assert set(ngrams[2].numpy()) < set(ngrams[0].numpy())


TAGS = ("#a", "(a)", "[a]", "<a>", "{a}", "【a】", "*a*", "/a")


@given(
    st.lists(
        st.sampled_from([*"aw W#&*/@\\:.<é\t()[]'=", "irony", "www.", "http:", "not", "s", *TAGS])
    ).map("".join)
)
def test_the_shortcut_for_plain_text_changes_nothing(text):
    texts = tf.constant([text, "plain words", "see www.a.org", *TAGS])
    assert normalise(texts, TAGS).numpy().tolist() == rewrite(texts, TAGS).numpy().tolist()


@pytest.mark.parametrize(
    "text",
    ["it&#x27;s", "it&#8217;s", "it&#146;s", "a&nbsp;b", "&#X1F602; &eacute;&hellip;", "R&D;"],
)
def test_entities_are_decoded_as_a_browser_would(text):
    assert (
        normalised(text)
        == normalised(text.replace("&", "&amp;"))
        == normalised(html.unescape(text))
    )


@pytest.mark.parametrize("rest", ["太好了", "すごい", "좋다", "😂"])
def test_a_url_ends_where_another_script_begins(rest):
    assert normalised(f"https://a.b/c{rest}") == f"<url>{rest}"


def test_a_corpuss_own_tags_leave_no_trace():
    options = TextOptions(removed_tags=("#반어", "#jk", "[just kidding]", "/j", "*eyeroll*"))
    texts = ["a #JK #반어", "a[Just kidding]", "/j a /j", "a *eyeroll*", "a #jks #반어법 /jk"]
    found = TextAnalysis(tf.constant(texts), options).normalised.numpy()
    assert [text.decode() for text in found] == ["a"] * 4 + texts[4:]


def test_the_op_that_follows_the_locale_meets_no_letter_that_depends_on_it(monkeypatch):
    plain, met = tf.strings.lower, []

    def watched(texts, encoding=""):
        met.extend(text.decode() for text in texts.numpy() if encoding)
        return plain(texts, encoding)

    monkeypatch.setattr(tf.strings, "lower", watched)
    found = lower(tf.constant(["I LOVE IT", "IÉ İÌÍĨĮJ"])).numpy()
    assert [text.decode() for text in found] == ["i love it", "ié iìíĩįj"]
    assert met == ["iÉ iìíĩįj"]
