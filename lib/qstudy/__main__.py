"""The `qstudy` command."""

import logging
import os
import shlex
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path

import qstudy
from qstudy.config.shipped import FOLDER
from qstudy.errors import QStudyError

_WORKFLOW = Path(qstudy.SNAKEFILE).parent


def init(folder: Path, published: bool) -> None:
    """Write a configuration and the cluster profiles to a folder."""
    if (target := folder / "config.yaml").exists():
        raise QStudyError(f"{target} exists already; choose another folder")
    starter = Path(__file__).with_name("starter.yaml")
    copies = {target: _WORKFLOW / "config.yaml" if published else starter}
    for name in ("profiles/slurm/config.yaml", "profiles/perlmutter/config.yaml"):
        copies[folder / name] = _WORKFLOW / name
    if published:
        copies |= {folder / FOLDER / own.name: own for own in (_WORKFLOW / FOLDER).glob("*.py")}
    for copy, source in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    print(f"Wrote {target}. Next: cd {shlex.quote(str(folder))} && qstudy run")


def run(arguments: list[str]) -> None:
    """Run the studies in ./config.yaml. All arguments go to Snakemake, such as -n or a study."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", qstudy.SNAKEFILE, *arguments]
    os.execv(sys.executable, command)


def manifold(file: Path, layout: str) -> None:
    """Run the published manifold method on one of its parameter files, and write FILE.out."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # idle threads sleep instead of spinning
    from qstudy.commands.manifold import run_parameter_file

    run_parameter_file(file, "graph" if layout == "graph" else "distances")


def _parser() -> ArgumentParser:
    parser = ArgumentParser("qstudy")
    parser.add_argument("--version", action="version", version=qstudy.__version__)
    commands, parsers = parser.add_subparsers(required=True), {}
    for command in (init, run, manifold):
        summary = command.__doc__
        parsers[command] = commands.add_parser(command.__name__, help=summary, description=summary)
        parsers[command].set_defaults(command=command)
    parsers[init].add_argument("folder", type=Path, metavar="DIR", nargs="?", default=Path())
    parsers[init].add_argument(
        "--published", action="store_true", help="the published studies, not a small starter"
    )
    parsers[manifold].add_argument("file", type=Path, metavar="FILE")
    parsers[manifold].add_argument(
        "--layout",
        choices=("distances", "graph"),
        default="distances",
        help="embed by scaling the distances (the default), or by the published graph layout",
    )
    return parser


def main() -> None:
    if sys.argv[1:2] == ["run"]:  # argparse would take Snakemake's options for its own
        run(sys.argv[2:])
    options = vars(_parser().parse_args())
    logging.basicConfig(format="%(message)s")
    try:
        options.pop("command")(**options)
    except (QStudyError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
