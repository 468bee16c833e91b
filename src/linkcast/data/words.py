"""Tokenising attributes into bags of words, for categories, tags and free text alike."""

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data.ids import Hashes, hash_texts
from linkcast.data.numbers import Texts

MOST_WORDS = 128
"""Of a longer text only the start is read."""

_BETWEEN_WORDS = r"[^\pL\pM\pN\p{So}_+#]+"  # C++ and C# are two tags, and an emoji is one.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"  # Each character stands for a word.


def hashed_words(texts: Texts) -> tuple[Ints, Hashes]:
    """The position of the text and the hash of the word, for each text's distinct words."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pc.utf8_lower(pa.array(texts, pa.large_string()))
    cells = pc.replace_substring_regex(cells, _UNSPACED, r" \1 ")
    cells = pc.replace_substring_regex(cells, _BETWEEN_WORDS, " ")
    lists = pc.list_slice(pc.split_pattern(cells, " ", max_splits=MOST_WORDS), 0, MOST_WORDS)
    encoded = pc.dictionary_encode(pc.list_flatten(lists))
    words = encoded.dictionary.to_numpy(zero_copy_only=False)
    keys = pc.list_parent_indices(lists).to_numpy() * len(words) + encoded.indices.to_numpy()
    text, word = np.divmod(pd.unique(keys), max(len(words), 1))
    real = (words != "")[word]
    return text[real].astype(np.int32), hash_texts(words, 0)[word[real]]
