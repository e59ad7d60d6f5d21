import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2text.inference.segmenting import split_sentences

LINE = "This line was wrapped by a mail program once it had grown to be too"


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee came at 5 p.m. today, e.g. late.| great.| just great!!!| Really?!",
        "It has 3.5 stars at http://a.com/x?y=1 now.| Well... fine.",
        'He said "Yes."| Wow ! !| ok',
        "1. First.|\n2. Second.",
        "a title|\nno stop|\r\n\r\n🔥 a bullet",
        f"{LINE}\nlong.|\n{LINE}\r\nlong.|\n{LINE}|\nNew line",
        "太好了。|真的吗\uff1f|「好\uff01」|是的",
        "I ❤️ New York. 🙄 👨‍👩‍👧‍👦| Yes!😂| no. :)",
        "no punctuation at all " * 50,
        "😒",
    ],
    ids=lambda marked: ascii(marked[:20]),
)
def test_sentences_end_at_the_marks(marked):
    text = marked.replace("|", "")
    found = [text[start:end] for start, end in split_sentences(text)]
    assert found == [part.strip() for part in marked.split("|")]


@given(st.text('aA1 .!?"\n\r\u00a0。🙄'))
def test_only_white_space_is_left_out(text):
    found = [text[start:end] for start, end in split_sentences(text)]
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(one and one == one.strip() for one in found)


@pytest.mark.parametrize("unit", [".", "!)", "! ", " ", "\n", "a", "。-", ".🙄", "1. "], ids=ascii)
def test_the_longest_texts_are_split_quickly(unit):
    split_sentences("NLTK is imported first.")
    started = time.process_time()
    split_sentences(f"a.{unit * (100_000 // len(unit))}x. Y")
    assert time.process_time() - started < 3
