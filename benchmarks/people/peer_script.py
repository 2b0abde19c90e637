"""Runs MediaPipe on clips. It is a script of its own, for an environment that has `mediapipe==0.10.21`.

Each line on stdin is a JSON request, {"frames": FILE.npy, "solution": "holistic" | "hands"}. Each line on
stdout answers one: the CPU seconds of every frame, its hands as 21 points in pixels, and its body as 33.
"""

import json
import sys
import time
from typing import Any

import mediapipe
import numpy as np


def _open(solution: str) -> Any:
    if solution == "holistic":
        return mediapipe.solutions.holistic.Holistic()
    return mediapipe.solutions.hands.Hands()


def _hands(result: Any, solution: str) -> list[Any]:
    if solution == "holistic":
        return [hand for hand in (result.left_hand_landmarks, result.right_hand_landmarks) if hand]
    return list(result.multi_hand_landmarks or ())


def _points(found: Any, width: int, height: int) -> list[list[float]]:
    return [[round(p.x * width, 1), round(p.y * height, 1), round(p.visibility, 2)] for p in found.landmark]


def answer(frames_rgb: Any, solution: str) -> dict[str, Any]:
    height, width = frames_rgb.shape[1:3]
    cpu_s, hands, bodies = [], [], []
    with _open(solution) as graph:
        graph.process(np.zeros_like(frames_rgb[0]))  # loads the networks, which is no part of a frame's time
        for picture in frames_rgb:
            started = time.process_time()
            result = graph.process(picture)
            cpu_s.append(time.process_time() - started)
            hands.append([_points(hand, width, height) for hand in _hands(result, solution)])
            body = getattr(result, "pose_landmarks", None)
            bodies.append(body and _points(body, width, height))
    return {"cpu_s": cpu_s, "hands": hands, "bodies": bodies}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(answer(np.load(request["frames"]), request["solution"])), flush=True)
