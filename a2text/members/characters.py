"""The base of the networks that read characters."""

from typing import Annotated

import keras
from keras import layers

from a2text.members.fold import Fold, State
from a2text.members.network import NetworkMember, Vectoriser
from a2text.members.options import Within
from a2text.networks.layers import Stride, mask_of, sequence_input
from a2text.text.analysis import MAX_CHARACTERS
from a2text.text.sequences import Frame, usual_length
from a2text.text.vocabulary import RESERVED, Vocabulary, most_frequent


class CharacterMember(NetworkMember):
    """Subclass it and write ``body``, starting from ``embed``."""

    reads = ("characters",)
    learning_rate, max_rounds, dropout = 0.006, 9, 0.1
    max_characters: Annotated[
        int, "characters read, from the opening and ending", Within(1, MAX_CHARACTERS)
    ] = MAX_CHARACTERS
    embedding_width: Annotated[int, "the width of a character's vector"] = 16

    def adapt(self, fold: Fold) -> State:
        characters = fold.fields["characters"]
        return {
            "characters": most_frequent(characters.values, min_count=3, limit=3000),
            "length": usual_length(characters.lengths(), self.max_characters),
        }

    def vectoriser(self, state: State) -> Vectoriser:
        vocabulary = Vocabulary(state["characters"])
        return lambda fields: {
            "characters": Frame(fields["characters"], int(state["length"]))(
                vocabulary.token_ids(fields["characters"].values)
            )
        }

    def embed(
        self, state: State, stride: int
    ) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor, keras.KerasTensor]:
        """The inputs, a vector for every ``stride`` characters, and the mask of those."""
        ids = sequence_input("characters")
        mask = mask_of(ids)
        spread = keras.initializers.RandomNormal(stddev=0.3)
        embedded = layers.Embedding(
            RESERVED + len(state["characters"]), self.embedding_width, spread
        )(ids)
        return {"characters": ids}, Stride(stride)(embedded * mask), mask[:, ::stride]
