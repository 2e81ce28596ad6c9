"""Pascal's photos against their first sentences, as `seesay match` links them. About two minutes.

python -m benchmarks.accuracy.match_photos DATA
"""

import numpy as np

from benchmarks.match_data import parser, precision_by_confidence
from seesay import Matcher
from seesay.backbones.siglip import WIDTH
from seesay.datasets.published.two_views import read_pascal
from seesay.linking.encoders import SIGLIP, Encoders
from seesay.linking.grounding import Grounding


def main():
    pascal = read_pascal(parser(__doc__).parse_args().data / "pascal_sentences")
    random = np.random.default_rng(0)
    partners = random.permutation(len(pascal.photos))
    sentences = [pascal.texts[row][0] for row in np.argsort(partners)]
    encoders, grounding = Encoders(), Grounding(sentences)
    photos, _ = encoders.photos(pascal.photos, SIGLIP, grounding)
    texts = grounding.texts(sentences, encoders.texts(sentences, SIGLIP))
    plain = photos[:, :WIDTH], texts[:, :WIDTH]

    def run(name, prior, count):
        rows = random.permutation(len(partners))[:count]
        matcher = Matcher().fit(*plain, np.column_stack([rows, partners[rows]]), prior=prior)
        tables = [matcher.links(1), matcher.links(one_to_one=True)]
        tables = [links[~links["known"]] for links in tables]
        right = [(t["right"] == partners[t["left"]]).fillna(False) for t in tables]
        print(
            f"{name}, {count} pairs: {right[0].mean():.1%} first, {right[1].mean():.1%} one-to-one"
        )
        return tables[1]["confidence"], right[1]

    print(f"plain cosine: {np.mean((plain[0] @ plain[1].T).argmax(axis=1) == partners):.1%} first")
    run("SigLIP2's vectors as the prior", plain, 0)
    print(precision_by_confidence(*run("with word evidence", (photos, texts), 0)))
    for count in (6, 20, 50):
        run("with word evidence", (photos, texts), count)


if __name__ == "__main__":
    main()
