"""Write the reader's lexicon: common words and names, each with how common it is."""

import math

import numpy as np

from edge_app.reading.lexicon import SHIPPED_LEXICON, SHORTEST
from scripts.rendering.vocabulary import common_words

WORDS = 60_000


def main() -> None:
    words, running_weights = common_words()
    ranked = sorted(zip(np.diff(running_weights, prepend=0).tolist(), words, strict=True), reverse=True)
    kept = [(word.upper(), weight) for weight, word in ranked if len(word) >= SHORTEST][:WORDS]
    lines = [f"{word} {round(math.log2(weight / kept[-1][1]))}\n" for word, weight in sorted(kept)]
    SHIPPED_LEXICON.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
