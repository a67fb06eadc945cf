"""Usage: play.py FIRST_SEED COUNT TRANSCRIPT

Plays sequences of one batch on the sandbox's site, with steward or without, and writes down all that happened.

The node is drained while a step's commands run, and the scheduler makes a whole pass after them. So which jobs start
does not depend on how fast the machine is, and two sites that behave alike give the same transcript.
"""

import bisect
import json
import os
import pwd
import re
import subprocess
import sys
import time
from pathlib import Path

from sequences import ASSOC_LIMITS, PARTITION_QOS, PARTITIONS, POLICY, QOS_PRIORITY, STEPS
from sequences import Sequence, release_jobs, site_events

HAS_STEWARD = "STEWARDD" in os.environ
PATIENCE = 240
JOB_FIELDS = {"id": "JobArrayID", "name": "Name", "user": "UserName", "state": "State", "account": "Account",
              "qos": "QOS", "partition": "Partition", "cpus": "NumCPUs", "time_limit": "TimeLimit",
              "age": "AccrueTime", "begin": "EligibleTime", "reason": "Reason"}
CONF = [
    "SchedulerParameters=sched_interval=1,batch_sched_delay=0,default_queue_depth=9999,max_sched_time=20",
    "SchedulerType=sched/builtin", "ProctrackType=proctrack/pgid", "MinJobAge=36000", "MessageTimeout=60",
    "BatchStartTimeout=300", "PreemptType=preempt/qos", "PreemptMode=CANCEL", "PriorityWeightQOS=1000",
    "PriorityWeightPartition=1000", "PriorityFlags=NO_NORMAL_ALL",
    "NodeName=n1 Sockets=2 CoresPerSocket=2048 ThreadsPerCore=1 RealMemory=512000",
]


def attempt(*words, user="root"):
    entry = pwd.getpwnam(user)
    ids = {} if user == "root" else {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}
    return subprocess.run(words, capture_output=True, text=True, check=False, cwd="/tmp", **ids)


def run(*words):
    done = attempt(*words)
    if done.returncode:
        sys.exit(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def eventually(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    pause = 0.1
    while not (result := condition()):
        if time.monotonic() > deadline:
            sys.exit(f"still not true after {PATIENCE} s: line {condition.__code__.co_firstlineno}\n{explain()}")
        time.sleep(pause)
        pause = min(2 * pause, 1)
    return result


def reconfigure():
    eventually(lambda: not attempt("scontrol", "reconfigure").returncode)
    eventually(lambda: not attempt("sinfo").returncode)


def drain():
    run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=step")


def wait_for_job_ends():
    eventually(lambda: not run("squeue", "-h", "--states=COMPLETING"))


def add_qos(names, *settings):
    run("sacctmgr", "-i", "add", "qos", ",".join(names), *settings)


def load_associations(sequences):
    lines = ["Cluster - 'c1'", "Parent - 'root'"]
    lines += [f"Account - '{account}':QOS='{','.join(s.qos)}':DefaultQOS='{s.std}'"
              for s in sequences for account in (s.a, s.b, s.x)]
    limits = [] if HAS_STEWARD else ASSOC_LIMITS
    for s in sequences:
        for account in (s.a, s.b, s.x):
            lines += [f"Parent - '{account}'"]
            lines += [":".join([f"User - '{user}'", f"DefaultAccount='{s.a}'", *limits])
                      for user, accounts in s.first_accounts.items() if account in accounts]
    Path("/tmp/site.cfg").write_text("\n".join(lines) + "\n", encoding="ascii")
    run("sacctmgr", "-i", "load", "/tmp/site.cfg")


def load_dump():
    """Loads the erins apart. A plain QOS list that has lost an item since the dump can make slurmdbd roll back all that
    came before it, whoever took the item off. An ended exception does that, and the stock twin has none."""
    lines = Path("/tmp/dump.cfg").read_text(encoding="ascii").splitlines(keepends=True)
    erins = [line for line in lines if re.match(r"User - '\w+erin'", line)]
    parts = {"/tmp/others.cfg": [line for line in lines if line not in erins],
             "/tmp/erins.cfg": [line for line in lines if line in erins or line.startswith(("Cluster", "Parent"))]}
    for path, part in parts.items():
        Path(path).write_text("".join(part), encoding="ascii")
    return [attempt("sacctmgr", "-i", "load", path).returncode for path in parts]


def set_partitions(qos):
    run("site", "conf", "set", *(
        f"PartitionName={name} Nodes=n1 PriorityJobFactor={rank} {qos.get(name, qos.get('DEFAULT', ''))}"
        for rank, name in enumerate(PARTITIONS, 1)))


class Player:
    def __init__(self, sequences):
        self.sequences = sequences
        self.policy = None
        self.marks = 0
        self.step_starts = []

    def build_site(self):
        run("site", "conf", "set", *CONF)
        set_partitions({})
        run("site", "user", "add", "-g", "users", *(user for s in self.sequences for user in s.accounts))
        run("site", "stop", "cluster")
        add_qos(["mark"])
        for qos, priority in QOS_PRIORITY.items():
            add_qos([s.name(qos) for s in self.sequences], f"Priority={priority}")
        load_associations(self.sequences)
        if HAS_STEWARD:
            run("site", "start", "cluster")
            self.write_policy([])
            set_partitions(dict(re.findall(r"PartitionName=(\S+) (QOS=\S+)$", run("steward", "apply"), re.M)))
            reconfigure()
            self.wait_for_agent()
        else:
            qos = {}
            for number, (partitions, limits) in enumerate(PARTITION_QOS.items()):
                add_qos([f"partitions{number}"], *limits)
                qos.update(dict.fromkeys(partitions.split(","), f"QOS=partitions{number}"))
            set_partitions(qos)
            run("site", "start", "cluster")

    def write_policy(self, lines):
        if HAS_STEWARD and lines != self.policy:
            self.policy = lines
            draft = Path(os.environ["POLICY"] + ".new")
            draft.write_text("\n".join(POLICY + lines) + "\n", encoding="ascii")
            draft.replace(os.environ["POLICY"])

    def wait_for_agent(self):
        """The agent must get there unasked, so this never runs `steward apply`."""
        if HAS_STEWARD:
            eventually(lambda: "No changes" in attempt("steward", "plan").stdout, lambda: attempt("steward", "plan"))
            eventually(lambda: '"applied": true' in attempt("steward", "status", "--json").stdout,
                       lambda: attempt("steward", "status"))

    def wait_for_database(self):
        """slurmctld takes changes in order, so it has them all once it has one more."""
        self.marks += 1
        run("sacctmgr", "-i", "modify", "qos", "mark", "set", f"GrpJobs={self.marks}")
        eventually(lambda: f"GrpJobs={self.marks}(" in attempt("scontrol", "show", "assoc_mgr", "flags=qos", "qos=mark").stdout)

    def mark_queue(self, *options):
        """Submits a job behind all others, and returns its id and name."""
        self.marks += 1
        name = f"mark{self.marks}."
        said = run("sbatch", "--parsable", "-o", "/dev/null", "-p", "regular", "-J", name, *options, "--wrap", "true")
        return said.strip(), name

    def schedule(self):
        wait_for_job_ends()
        job, _ = self.mark_queue()
        # Refused until the node has registered with a slurmctld that has just started.
        eventually(lambda: not attempt("scontrol", "update", "NodeName=n1", "State=UNDRAIN").returncode)
        eventually(lambda: not run("squeue", "-h", f"--jobs={job}"), lambda: run("scontrol", "show", "job", job))

    def next_step(self):
        """Each step has seconds of its own, by which a job's times are told."""
        drain()
        time.sleep(1.05 - time.time() % 1)
        self.step_starts.append(int(time.time()))

    def step_at(self, text):
        return bisect.bisect(self.step_starts, int(text)) - 1 if text.isdigit() else None

    def jobs(self):
        columns = ",".join(f"{column}:|" for column in JOB_FIELDS.values())
        jobs = []
        for line in run("squeue", "-h", "--array", f"--Format={columns}").splitlines():
            job = dict(zip(JOB_FIELDS, line.split("|")))
            job["name"] += "".join(job["id"].partition("_")[1:])
            is_deferred = job["begin"].isdigit() and int(job["begin"]) > time.time() + 3600
            job.update(age=self.step_at(job["age"]), begin="later" if is_deferred else "now", cpus=int(job["cpus"]))
            jobs.append(job)
        return jobs

    def kill_controller(self):
        """slurmctld saves its jobs some seconds late, and what it loses would differ between the twins."""
        job, name = self.mark_queue("--hold")
        eventually(lambda: name.encode() in self.saved_jobs())
        run("site", "kill", "slurmctld")
        run("site", "start", "slurmctld")
        drain()
        run("scancel", job)

    @staticmethod
    def saved_jobs():
        try:
            return Path(os.environ["STATE_SAVE"], "job_state").read_bytes()
        except FileNotFoundError:  # It is being replaced.
            return b""

    def befall(self, event):
        if event == "dump":
            return attempt("sacctmgr", "dump", "c1", "file=/tmp/dump.cfg").returncode
        if event == "load":
            status = load_dump()
            self.wait_for_database()
            self.wait_for_agent()
            return status
        if event == "reconfigure":
            reconfigure()
        elif event == "kill":
            self.kill_controller()
        elif event:
            run("site", event, "slurmctld")
        return 0

    def perform(self, command):
        words = command.words + ([] if HAS_STEWARD else command.by_hand)
        if command.jobs is not None:
            ids = run("squeue", "-h", "--array", "--sort=i", "--format=%i", *command.jobs).split()
            if not ids:
                return {"status": None, "said": "no job matches"}
            words = [word.replace("{jobs}", ",".join(ids)) for word in words]
        done = attempt(*words, user=command.user)
        if "requeuehold" in words:
            wait_for_job_ends()
        return {"status": done.returncode, "said": " ".join((done.stderr or done.stdout).split())[:400]}

    def bounds(self):
        """What `explain` says that each erin can reach, before the jobs that wait are scheduled."""
        waiting = set(run("squeue", "-h", "--states=PENDING", "--format=%u").split()) if HAS_STEWARD else set()
        bounds = {}
        for user in waiting & {s.erin for s in self.sequences}:
            said = json.loads(run("steward", "explain", user, "--json"))
            limits = {"cluster": said["totals"], "pool": [limit for pool in said["pools"] for limit in pool["limits"]]}
            bounds[user] = [[where, limit["name"], limit["reach"]] for where in limits for limit in limits[where]]
        return bounds

    def play_step(self, number):
        self.next_step()
        event = site_events(self.sequences[0].seed).get(number)
        step = {"event": event, "event_status": self.befall(event)}
        step["results"] = {s.seed: [self.perform(command) for command in s.steps[number].commands] for s in self.sequences}
        self.write_policy([line for s in self.sequences for line in s.steps[number].policy_lines])
        if event == "stop":
            run("site", "start", "slurmctld")
        self.wait_for_database()
        self.wait_for_agent()
        step["bounds"] = self.bounds()
        self.schedule()
        step["jobs"] = self.jobs()
        listed = run("sacctmgr", "-nP", "show", "assoc", "cluster=c1", "format=User,Account,QOS,DefaultQOS")
        step["assocs"] = [line.split("|") for line in listed.splitlines()]
        return step

    def empty_queue(self):
        """Takes away all that an admin has put in the way of erin's jobs, and returns those that still do not start."""
        sequences = [s for s in self.sequences if s.erin]
        erins = "--user=" + ",".join(s.erin for s in sequences)
        if not sequences:
            return []
        self.next_step()
        attempt("sacctmgr", "-i", "modify", "qos", ",".join(qos for s in sequences for qos in s.qos), "set",
                "MaxWall=-1", "MaxTRESPerJob=cpu=-1")
        for s in sequences:
            attempt("sacctmgr", "-i", "modify", "user", s.erin, "where", "cluster=c1", "set", f"qos+={','.join(s.qos)}")
        self.wait_for_database()
        self.wait_for_agent()
        for s in sequences:
            for command in release_jobs(s.erin, [f"--user={s.erin}"]):
                self.perform(command)
        while True:
            self.schedule()
            running = run("squeue", "-h", "--array", erins, "--states=RUNNING", "--format=%i").split()
            if not running:
                return [job for job in self.jobs() if job["state"] == "PENDING" and job["user"].endswith("erin")]
            self.next_step()
            run("scancel", *running)


def main():
    first, count = int(sys.argv[1]), int(sys.argv[2])
    os.environ["SLURM_TIME_FORMAT"] = "%s"
    player = Player([Sequence(seed) for seed in range(first, first + count)])
    player.build_site()
    transcript = {"first": first, "count": count, "steps": [player.play_step(number) for number in range(STEPS)]}
    transcript["stranded"] = player.empty_queue()
    Path(sys.argv[3]).write_text(json.dumps(transcript), encoding="utf-8")


main()
