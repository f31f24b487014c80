"""A real one-node Slurm, in a network namespace that has nothing but loopback. It needs root."""

import os
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
KillWait=20
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs=64 RealMemory=256000 Gres=gpu:4 Features=cpu,gpu,hbm80g
PartitionName=cpu Nodes=ALL Default=YES State=UP
PartitionName=gpu Nodes=ALL State=UP
"""
# It has no accounting database for sacct, and its jobs take seconds.
POLLING = [
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"),
    *("--seconds-between-status-checks", "2"),
]


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


class Slurm:
    def __init__(self, prefix):
        self.prefix = prefix  # of a command that runs on its network

    def __call__(self, *command, check=True):
        command = [*self.prefix, *map(str, command)]
        return subprocess.run(command, check=check, capture_output=True, text=True).stdout

    def jobs(self):
        """All jobs so far, with their fields as `scontrol` shows them."""
        lines = self("scontrol", "--oneliner", "show", "job").splitlines()
        found = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
        return [job for job in found if job]


@contextmanager
def one_node_slurm():
    """A mount namespace hides its /etc/slurm from the rest of the machine."""
    with TemporaryDirectory(prefix="slurm") as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)
        _write_settings(folder)

        def start(*command):
            log = stack.enter_context((folder / "daemons.log").open("a"))
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.terminate)
            return process

        setup = (
            "ip link set lo up; ip addr add 127.0.0.2/8 dev lo; "  # or Slurm resolves no name
            f"mount --bind {folder}/etc /etc/slurm; mount --bind {folder}/hosts /etc/hosts; "
            f"touch {folder}/ready; exec sleep infinity"
        )
        holder = start("unshare", "--net", "--mount", "sh", "-ec", setup)
        wait_until((folder / "ready").exists, 10)
        # Entering a mount namespace resets the working directory, unless --wd names one.
        slurm = Slurm(["nsenter", f"--target={holder.pid}", "--net", "--mount", "--wd=."])
        slurm("mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
        start(*slurm.prefix, "munged", "--foreground", *options)
        wait_until((folder / "munge.sock").exists, 10)
        start(*slurm.prefix, "slurmctld", "-D")
        start(*slurm.prefix, "slurmd", "-D")
        wait_until(lambda: "idle" in slurm("sinfo", check=False), 30)
        stack.callback(wait_until, lambda: not slurm("squeue", "--noheader"), 60)
        stack.callback(slurm, "scancel", "--user=root")
        yield slurm


def _write_settings(folder):
    host = socket.gethostname().partition(".")[0]
    for name in ("etc", "state", "spool"):
        (folder / name).mkdir()
    for number in range(4):  # copies of /dev/null stand in for GPUs
        os.mknod(folder / f"gpu{number}", 0o600 | stat.S_IFCHR, os.makedev(1, 3))
    (folder / "hosts").write_text(f"127.0.0.1 localhost {host}\n")
    (folder / "etc/gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-3]\n")
    (folder / "etc/slurm.conf").write_text(SETTINGS.format(host=host, folder=folder))


if (
    __name__ == "__main__"
):  # python tests/slurm.py snakemake --profile profiles/slurm circuit_metrics
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with one_node_slurm() as cluster:
        sys.exit(subprocess.call([*cluster.prefix, *sys.argv[1:], *POLLING]))
