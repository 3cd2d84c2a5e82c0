"""Seeded COCO annotations with detections, and what pycocotools makes of them."""

import copy
import random


def scene(seed, ids=int):
    """Sizes are in quarters of a pixel, and scores tie, so that float32 changes no figure."""
    rng = random.Random(seed)
    images = [ids(number) for number in rng.sample(range(200), rng.randint(2, 8))]
    categories = rng.sample(range(90), 4)
    objects, detections = [], []

    def anywhere():
        return [rng.randint(least, 60) for least in (0, 0, 4, 4)]

    def detect(image, category, box):
        box = [value + rng.randint(-8, 8) / 4 for value in box]
        found = {"image_id": image, "category_id": category, "bbox": box}
        detections.append(found | {"score": rng.randint(1, 64) / 64})

    for image in images:
        for number in range(rng.randint(2, 20)):
            box, category = anywhere(), rng.choice(categories[1:])
            objects.append(
                {
                    "id": len(objects) + 1,  # To pycocotools, id 0 means no match.
                    "image_id": image,
                    "category_id": category,
                    "segmentation": [[0, 0, 1, 1, 2, 0]],
                    "bbox": box,
                    "area": 2e10 if number == 7 else box[2] * box[3] / 2,
                    "iscrowd": int(number > 0 and rng.random() < 0.15),
                }
            )
            for _ in range(rng.randint(0, 5) if image != images[0] else 0):
                detect(image, category, box)
    for _ in range(rng.choice([20, 600])):
        detect(images[1], rng.choice(categories), anywhere())
    rng.shuffle(detections)
    truth = {
        "info": {},
        "annotations": objects,
        "images": [{"id": image} for image in images],
        "categories": [{"id": number, "name": f"kind {number}"} for number in categories],
    }
    return truth, detections


def pycocotools_quality(truth, detections):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    annotations = COCO()
    annotations.dataset = copy.deepcopy(truth)
    annotations.createIndex()
    scoring = COCOeval(annotations, annotations.loadRes(copy.deepcopy(detections)), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    places = {"ap": 0, "ap50": 1, "ap75": 2, "recall": 8}
    return {name: float(scoring.stats[place]) for name, place in places.items()}
