"""The tracker on the labelled clips, by the paper's measure: one less the XOR of the masks over the true mask."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import SGDClassifier

from benchmarks.real_video import Clip
from benchmarks.tables import table
from groundwatch.tracking.tracker import Tracker

_MOVING, _SHADOW = 255, 50
#: Takes a picture and its time to a mask.
Masker = Callable[[np.ndarray, float], np.ndarray]


class OnlineSvm:
    """It gets the same descriptors and the same confident samples as the network."""

    def __init__(self) -> None:
        self._svm = SGDClassifier(alpha=1e-3, learning_rate="constant", eta0=0.01, random_state=0)

    def logits(self, features: np.ndarray) -> np.ndarray:
        return self._svm.decision_function(features)

    def start(self, features: np.ndarray, labels: np.ndarray) -> None:
        self._svm.fit(features, labels)

    def adapt(self, features: np.ndarray, labels: np.ndarray) -> None:
        self._svm.partial_fit(features, labels)


def mog2() -> Masker:
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return lambda picture, _: cv2.medianBlur(subtractor.apply(picture), 5) == _MOVING


METHODS: dict[str, Callable[[], Masker]] = {
    "Frozen": lambda: Tracker(adapting=False).mask,
    "Adapting": lambda: Tracker().mask,
    "Online linear SVM": lambda: Tracker(OnlineSvm()).mask,
    "MOG2": mog2,
}


def measure(clip: Clip, truth: np.ndarray, masker: Masker) -> str:
    wrong = moving = hits = 0
    began = time.process_time()
    for picture, time_s, labels in zip(clip.pictures, clip.times_s, truth, strict=False):
        mask, true = masker(picture, time_s), labels == _MOVING
        moving, hits = moving + true.sum(), hits + (mask & true).sum()
        wrong += ((mask != true) & (true | (labels <= _SHADOW))).sum()
    speed = clip.times_s[-1] / (time.process_time() - began)
    return f"{1 - wrong / moving:.0%} ({2 * hits / (2 * hits + wrong):.2f}, {speed:.0f}x)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.mp4 and NAME_masks.npz")
    rows = []
    for masks in sorted(parser.parse_args().folder.glob("*_masks.npz")):
        video = masks.with_name(masks.name.replace("_masks.npz", ".mp4"))
        clip, truth = Clip.read(video), np.load(masks)["masks"]
        rows.append([video.name, *(measure(clip, truth, make()) for make in METHODS.values())])
    table(["Confidence (pixel F1, times real time)", *METHODS], rows)
