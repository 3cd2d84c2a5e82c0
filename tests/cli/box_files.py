"""One small box set, and a view of what the program reads from a file."""

import numpy as np

# x1, y1, x2, y2, score, class. Every number is exact in float16.
ROWS = [[0, 2, 10.5, 12, 0.5, 0], [1, 2, 11, 12, 0.75, 0], [1, 2, 11, 12, 0.25, 1]]
CORNERS = "x1,y1,x2,y2,score,class"


def write(bench, name, text):
    path = bench.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return name


def save(bench, name, array):
    np.save(bench.folder / name, array)
    return name


def rows_read(bench, *arguments, **options):
    """For each box: its corners and score, then its class and image if the set has them."""
    bench.run("export", *arguments, "read.npz", **options)
    with np.load(bench.folder / "read.npz") as read:
        names = [name for name in ["boxes", "scores", "classes", "images"] if name in read]
        return np.column_stack([read[name] for name in names]).tolist()


def save_mixed_set(path):
    """Classes and images of small whole-number boxes, which no shift rounds. No scores tie."""
    random = np.random.default_rng(0)
    corners = random.integers(0, 12, (300, 2))
    np.savez(
        path,
        boxes=np.hstack([corners, corners + random.integers(4, 9, (300, 2))]),
        scores=(random.permutation(300) + 1) / 512,
        classes=random.choice([-7, 0, 2**31 - 1], 300),
        images=random.choice([-1, 4, 9], 300),
    )
