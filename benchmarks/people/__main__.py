"""Scores the people model and the gesturer on colour, by their events, against MediaPipe."""

from pathlib import Path

import cv2

from benchmarks.common import data_parser
from benchmarks.people import hands, scenes
from benchmarks.people.peer import Peer

_TABLES = ("peer", "three", "poses", "side", "gesturer", "nobody")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--peer", type=Path, required=True, help="a Python that has mediapipe==0.10.21")
    parser.add_argument("--tables", nargs="+", choices=_TABLES, default=_TABLES)
    parser.add_argument("--clips", type=int, default=8, help="the most from each set; 0 takes them all")
    parser.add_argument("--seed", type=int, default=0, help="of the joined scenes")
    parser.add_argument("--cache", type=Path, default=Path("runs/people"), help="keeps the peer's answers")
    parser.add_argument("--untimed", action="store_true", help="take the peer's times from the cache too")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    with Peer(args.peer, args.cache) as peer:
        tables = {
            "peer": lambda: hands.peer_table(args.data, peer, args.clips, not args.untimed),
            "three": lambda: scenes.three_people_table(args.data),
            "poses": lambda: hands.pose_table(args.data),
            "side": lambda: hands.side_table(args.data, 2 * args.clips),
            "gesturer": lambda: scenes.gesturer_table(args.data, peer, args.clips, args.seed),
            "nobody": lambda: scenes.nobody_table(args.data),
        }
        for name in args.tables:
            tables[name]()


if __name__ == "__main__":
    main()
