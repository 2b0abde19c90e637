"""MediaPipe's networks for faces, hands and bodies. Pictures are RGB, and all places are in their pixels."""

from models_onnx.people.crop import Crop
from models_onnx.people.detectors import BodyDetector, Detection, FaceDetector, PalmDetector
from models_onnx.people.landmarks import BodyLandmarker, BodyLandmarks, HandLandmarker, HandLandmarks

__all__ = [
    "BodyDetector",
    "BodyLandmarker",
    "BodyLandmarks",
    "Crop",
    "Detection",
    "FaceDetector",
    "HandLandmarker",
    "HandLandmarks",
    "PalmDetector",
]
