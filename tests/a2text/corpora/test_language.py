"""The sentences are model-written."""

from pathlib import Path

import numpy as np
import pytest

import a2text
from a2text.corpora.language import detect_language
from a2text.pretrained.names import MULTILINGUAL_ENCODER
from a2text.text.fields import SIGNAL_GLOSSARY, TextPipeline, corpus_fields
from a2text.training.head_start import choose_starts
from tests import toy

TEXTS = {
    "en": ["lol ok", "oh great, another Monday", "so cool 😒 #blessed", "yeah right"],
    "it": [
        "@anna che bella giornata http://t.co/a #happy",
        "grazie mille governo",
        "sei proprio un genio",
    ],
    "es": ["qué día tan bonito", "me encanta esperar bajo la lluvia", "claro que sí"],
    "ar": ["يا له من يوم جميل", "شكرا جزيلا على هذه الخدمة الرائعة"],
}


@pytest.mark.parametrize("code", TEXTS)
def test_short_texts_together_show_their_language(code):
    assert detect_language(np.array(TEXTS[code] * 12, object)) == code


def test_a_few_foreign_rows_or_no_words_at_all_are_english_and_an_even_mixture_is_not():
    assert detect_language(np.array(TEXTS["en"] * 30 + TEXTS["es"] * 3, object)) == "en"
    assert detect_language(np.array(["😒", "123", ""], object)) == "en"
    assert detect_language(np.array(TEXTS["en"] * 30 + TEXTS["es"] * 40, object)) == "es"


def test_another_language_has_no_tags_no_ready_model_and_the_multilingual_encoder(monkeypatch):
    corpus = toy.corpus_of(TEXTS["it"] * 2, [0, 1] * 3)

    def has_tags(settings):
        fields = corpus_fields(
            ["signals"], corpus.inputs, TextPipeline(settings.text_options(corpus))
        )
        return any(name.startswith("tag ") for name in fields[SIGNAL_GLOSSARY].values())

    assert (has_tags(a2text.Settings()), has_tags(a2text.Settings(language="en"))) == (False, True)
    monkeypatch.setattr("a2text.members.pretrained.load_encoder", lambda name: (name, None))
    start = choose_starts(a2text.Settings(), corpus, Path("nowhere"), False)("probe", "")
    assert (start.encoder, start.origins) == (MULTILINGUAL_ENCODER, ())
