"""A generated task that is not sentiment: eight uneven classes, repeated texts and footers."""

import numpy as np

SHARES = np.array([30, 22, 15, 11, 8, 6, 5, 3]) / 100


def generate_topics(domain, n, seed, shares=SHARES):
    rng = np.random.default_rng([seed, len(domain)])

    def words(stem, size, count):
        return [f"{stem}{int(size**u)}" for u in rng.random(count)]

    footers = [" ".join(words(f"{domain}footer{i}x", 40, 25)) for i in range(3)]
    texts, labels = [], []
    for label in rng.choice(len(shares), n, p=shares):
        if texts and rng.random() < 0.15:
            repeated = rng.integers(min(len(texts), 30))
            texts.append(texts[repeated])
            labels.append(labels[repeated])
            continue
        length = rng.integers(15, 60)
        body = words("common", 2000, length) + words(f"{domain}any", 1000, length // 3)
        for stem, rate in (("shared", 0.07), (domain, 0.13)):
            for _ in range(rng.binomial(length, rate)):
                about = label if rng.random() < 0.7 else rng.integers(len(shares))
                body += words(f"{stem}{about}x", 80, 1)
        footer = footers[rng.integers(3)] if rng.random() < 0.6 else ""
        texts.append(f"{' '.join(rng.permutation(body))} {footer}")
        labels.append(f"queue {label}")
    return texts, np.array(labels)
