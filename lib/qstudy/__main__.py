"""The `qstudy` command."""

import logging
import os
import sys
from argparse import ArgumentParser
from pathlib import Path

from qstudy.errors import QStudyError


def main() -> None:
    parser = ArgumentParser("qstudy")
    commands = parser.add_subparsers(required=True)
    summary = "Run the published manifold method on one of its parameter files, and write FILE.out."
    manifold = commands.add_parser("manifold", help=summary, description=summary)
    manifold.add_argument("file", type=Path, metavar="FILE")
    manifold.add_argument(
        "--layout",
        choices=("distances", "graph"),
        default="distances",
        help="embed by scaling the distances (the default), or by the published graph layout",
    )
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # idle threads sleep instead of spinning
    from qstudy.manifold.command import run_parameter_file

    try:
        run_parameter_file(arguments.file, arguments.layout)
    except (QStudyError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
