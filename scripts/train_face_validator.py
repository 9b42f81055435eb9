"""Train `face_validator.onnx`, the HOG SVM that gives a second opinion on the faces that carry an order."""

from __future__ import annotations

from random import Random

import numpy as np

from edge_app.vision.face_validator import VALIDATED_FACES, describe_face
from scripts.training.face_examples import FaceMaker
from scripts.training.job import Job, run
from scripts.training.reduced_svm import ReducedSvm, to_model

EXAMPLES, HELD_OUT = 20_000, 2000
NONE_OF_THESE = len(VALIDATED_FACES)
OTHER_SIGNS_KEPT = 0.12
"""The net seldom takes one sign for another. What it needs help with is things that are no sign."""
GAMMA, PENALTY, SUPPORT_SIZE = 1.5, 10.0, 448


def examples(job: Job) -> tuple[np.ndarray, np.ndarray]:
    rng, make_example, descriptors, classes = Random(job.seed), FaceMaker(job), [], []
    while len(classes) < EXAMPLES:
        example = make_example(rng)
        is_validated = example.faces[0] in VALIDATED_FACES
        if is_validated or len(example.faces) > 1 or rng.random() < OTHER_SIGNS_KEPT:
            descriptors.append(describe_face(example.patch(rng)))
            classes.append(VALIDATED_FACES.index(example.faces[0]) if is_validated else NONE_OF_THESE)
    return np.array(descriptors), np.array(classes)


def train(job: Job) -> None:
    descriptors, classes = examples(job)
    svm = ReducedSvm(GAMMA, PENALTY, SUPPORT_SIZE, job.seed).fit(descriptors[HELD_OUT:], classes[HELD_OUT:])
    job.candidate.write_bytes(to_model(svm, "face_validator", "hog").SerializeToString())
    margins, classes = svm.decision_function(descriptors[:HELD_OUT]), classes[:HELD_OUT]
    for column, face in enumerate(VALIDATED_FACES):
        own, others = margins[classes == column, column], margins[classes == NONE_OF_THESE, column]
        kept, passed = np.percentile(own, 2), np.percentile(others, 98)
        print(f"{face.name}: 98% of its own pass a margin of {kept:.2f}, and 2% of the rest {passed:.2f}")


if __name__ == "__main__":
    run(__doc__, "face_validator", train)
