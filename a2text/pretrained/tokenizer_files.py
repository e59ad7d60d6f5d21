"""A tokenizer from the files that Transformers saves, or from one of keras-hub's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from a2text.pretrained.added_tokens import with_added_tokens
from a2text.pretrained.byte_pairs import BytePairs
from a2text.pretrained.sentence_pieces import SentencePieces
from a2text.pretrained.tokenising import Casing, Subwords
from a2text.pretrained.word_pieces import MAX_WORD_CHARACTERS, WordPieces


def read(folder: Path) -> Subwords:
    """The tokenizer in ``folder``."""

    def record(name: str) -> dict[str, Any]:
        return json.loads((folder / name).read_text("utf-8")) if (folder / name).exists() else {}

    def lines(name: str) -> list[str]:
        return (folder / name).read_text("utf-8").removesuffix("\n").split("\n")

    options = record("tokenizer_config.json")
    if whole := record("tokenizer.json"):
        subwords = _from_tokenizers_file(whole, options)
    elif (folder / "vocab.txt").exists():
        subwords = _word_pieces(lines("vocab.txt"), {"lowercase": True}, options)
    elif (folder / "merges.txt").exists():
        merges = [line for line in lines("merges.txt") if line and not line.startswith("#version")]
        prefix = " " * bool(options.get("add_prefix_space"))
        subwords = BytePairs(record("vocab.json"), merges, prefix)
    else:
        raise ValueError("it has no tokenizer.json, vocab.txt or merges.txt")
    # Transformers has kept them in three places. The later wins.
    added = {index: {"content": one} for one, index in record("added_tokens.json").items()}
    added |= {token["id"]: token for token in whole.get("added_tokens", ())}
    added |= {int(i): token for i, token in options.get("added_tokens_decoder", {}).items()}
    return with_added_tokens(subwords, [token | {"id": i} for i, token in added.items()])


def _steps(stage: dict[str, Any] | None) -> Iterator[tuple[str, dict[str, Any]]]:
    if stage:
        yield stage["type"], stage
        for inner in (*stage.get("normalizers", ()), *stage.get("pretokenizers", ())):
            yield from _steps(inner)


def _from_tokenizers_file(whole: dict[str, Any], options: dict[str, Any]) -> Subwords:
    model = whole["model"]
    steps = dict(_steps(whole.get("normalizer"))) | dict(_steps(whole.get("pre_tokenizer")))
    casing = Casing("Lowercase" in steps, "StripAccents" in steps)
    if isinstance(model["vocab"], list):
        character_map = steps.get("Precompiled", {}).get("precompiled_charsmap") or ""
        return SentencePieces(model["vocab"], model["unk_id"], character_map, casing)
    markers = {x["content"]: x["id"] for x in whole.get("added_tokens", ()) if x.get("special")}
    vocabulary = model["vocab"] | markers
    if "merges" in model:
        if "ByteLevel" not in steps or casing.lowercase:
            raise ValueError("its byte-pair tokenizer is not of RoBERTa's kind")
        prefix = " " * bool(steps["ByteLevel"].get("add_prefix_space"))
        return BytePairs(vocabulary, model["merges"], prefix)
    if model.get("continuing_subword_prefix") != "##":
        raise ValueError(f"its tokenizer is of the type {model.get('type')}")
    by_id = {index: piece for piece, index in vocabulary.items()}
    pieces = [by_id.get(index, "") for index in range(max(by_id) + 1)]
    own = {"lowercase": casing.lowercase, "strip_accents": casing.strip_accents}
    return _word_pieces(pieces, steps.get("BertNormalizer", own) | model, options)


def _word_pieces(pieces: list[str], own: dict[str, Any], options: dict[str, Any]) -> WordPieces:
    """As in Transformers, tokenizer_config.json's ``options`` win over the tokenizer's ``own``."""
    lowercase = options.get("do_lower_case", own["lowercase"])
    strip_accents = options.get("strip_accents", own.get("strip_accents"))
    casing = Casing(lowercase, lowercase if strip_accents is None else strip_accents)
    splits_chinese = options.get("tokenize_chinese_chars", own.get("handle_chinese_chars", True))
    longest = own.get("max_input_chars_per_word", MAX_WORD_CHARACTERS)
    return WordPieces(pieces, casing, splits_chinese, longest)


def from_keras_hub(tokenizer: Any) -> Subwords:
    """The same vocabulary as keras-hub's ``tokenizer``."""
    if hasattr(tokenizer, "oov_token"):
        # Uncased models were trained without accents, and keras-hub does not strip them.
        casing = Casing(tokenizer.lowercase, tokenizer.lowercase or tokenizer.strip_accents)
        return WordPieces(tokenizer.get_vocabulary(), casing)
    if getattr(tokenizer, "merges", None) is not None:
        prefix = " " * bool(tokenizer.add_prefix_space)
        return BytePairs(dict(tokenizer.vocabulary), list(tokenizer.merges), prefix)
    return _KerasSubwords(tokenizer)


class _KerasSubwords(Subwords):
    def __init__(self, tokenizer: Any) -> None:
        super().__init__({"[CLS]": tokenizer.start_token_id, "[SEP]": tokenizer.end_token_id})
        self._tokenizer = tokenizer

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        ids = self._tokenizer(texts)
        return ids if isinstance(ids, tf.RaggedTensor) else tf.ragged.constant(ids, tf.int32, 1)
