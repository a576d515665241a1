"""A throwaway Slurm of one node, which listens on the loopback of a private network namespace.

It needs root, and Debian's packages: slurmctld slurmd slurm-client munge iproute2.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.execution.lab import wait_for

_PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter")


def why_not():
    """The reason that no cluster can start here, if there is one."""
    if missing := [program for program in _PROGRAMS if not shutil.which(program)]:
        return f"needs {', '.join(missing)}"
    if os.geteuid() != 0:
        return "needs root"
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        return "needs the right to make a network namespace"
    return None


class Cluster:
    def __init__(self, namespace_holder, config):
        self.prefix = ["nsenter", f"--target={namespace_holder}", "--net"]
        self.prefix += ["env", f"SLURM_CONF={config}"]

    def ask(self, command):
        reply = subprocess.run([*self.prefix, *command.split()], capture_output=True, text=True)
        return reply.stdout.strip()


@contextmanager
def running_cluster():
    with ExitStack() as stack:
        # Not pytest's folder, whose long name would not fit a socket's address.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        log = stack.enter_context((home / "daemons.log").open("w"))

        def start(*command, **options):
            process = subprocess.Popen(command, **{"stdout": log, "stderr": log, **options})
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        holder = start(
            "unshare", "--net", "sh", "-c", "echo; exec sleep 3600", stdout=subprocess.PIPE
        )
        holder.stdout.readline()
        assert Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        cluster = Cluster(holder.pid, _write_config(home))
        cluster.ask("ip link set lo up")
        cluster.ask("ip address add 127.0.0.2/8 dev lo")  # or getaddrinfo finds no IPv4 at all

        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start(
            *cluster.prefix, "munged", "--foreground", "--force", f"--socket={home}/munge", *files
        )
        wait_for((home / "munge").exists, seconds=30)
        start(*cluster.prefix, "slurmctld", "-D")
        start(*cluster.prefix, "slurmd", "-D")
        wait_for(lambda: cluster.ask("sinfo --noheader --format=%T") == "idle", seconds=90)
        try:
            yield cluster
        finally:
            cluster.ask("scancel --partition=lab")
            wait_for(lambda: not cluster.ask("squeue --noheader"), seconds=90)


def _write_config(home):
    node = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "lab",
        "SlurmctldHost": f"{node}(127.0.0.1)",
        "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
        # A requeued job waits until its old credential has expired: by default, two minutes.
        "AuthInfo": f"socket={home}/munge,cred_expire=10",
        "SlurmUser": "root",
        "StateSaveLocation": home,
        "SlurmdSpoolDir": home,
        "SlurmctldPidFile": home / "slurmctld.pid",
        "SlurmdPidFile": home / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": shutil.which("true"),
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "MaxArraySize": 3,  # so that a few tasks already need two arrays
        "JobRequeue": 0,  # as on clusters where a job must ask for it
        "NodeName": f"{node} NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000",
        "PartitionName": "lab Nodes=ALL Default=YES MaxTime=600",
    }
    path = home / "slurm.conf"
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    return path
