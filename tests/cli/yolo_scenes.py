"""Seeded YOLO labels with a detector's boxes before NMS, and the same as COCO has them."""

import random

CLASSES = ["cat", "traffic light", "dog"]


def scene(seed):
    """Rows of class, cx, cy, w, h and, for a prediction, a score, by the stem of their image."""
    rng = random.Random(seed)
    labels, predictions = {}, {}

    def anywhere():
        return [rng.uniform(0.3, 0.7) for _ in "xy"] + [rng.uniform(0.1, 0.3) for _ in "wh"]

    def row(category, *numbers):
        return [category, *(round(number, 6) for number in numbers)]

    for image in range(12):
        objects = [row(rng.randrange(3), *anywhere()) for _ in range(image % 4 * 5)]
        found = [row(rng.randrange(3), *anywhere(), rng.random() / 2) for _ in range(4)]
        for category, *box in objects * 5:
            error = rng.uniform(0, 0.04)
            near = [value + rng.uniform(-error, error) for value in box]
            found.append(row(category, *near, rng.uniform(0.7, 1) - 15 * error))
        labels[f"{image + 1:06}"], predictions[f"{image + 1:06}"] = objects, found
    return labels, predictions


def write_folder(folder, images, form=lambda text: text):
    folder.mkdir(exist_ok=True)
    for stem, rows in images.items():
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        (folder / f"{stem}.txt").write_bytes(form(text).encode())


def as_coco(images, size=None):
    """With a size, in pixels, and each image is a little wider than the last."""
    records = []
    for stem, rows in images.items():
        width, height = (size + 16 * int(stem), size) if size else (1, 1)
        for category, cx, cy, w, h, *score in rows:
            box = [(cx - w / 2) * width, (cy - h / 2) * height, w * width, h * height]
            record = {"image_id": int(stem), "category_id": category, "bbox": box}
            records.append(record | ({"score": score[0]} if score else {}))
    return records


def annotations(labels, size):
    return {
        "info": {},
        "images": [{"id": int(stem)} for stem in labels],
        "categories": [{"id": number} for number in range(len(CLASSES))],
        "annotations": [
            one | {"id": number + 1, "iscrowd": 0, "area": one["bbox"][2] * one["bbox"][3]}
            for number, one in enumerate(as_coco(labels, size))
        ],
    }
