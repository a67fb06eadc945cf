"""What admins, portals and users do to a site, as sequences of commands that follow from a seed alone.

Each sequence has users, accounts and QOS of its own, so that many can be played on one site, step by step together:

    bob   accounts a and b    never has an exception
    sol   account a           never has one, and may be given account b
    erin  accounts a and x    gets exceptions, by her own line or that of x; only odd seeds have her

To add an operation, write a function under @operation that returns its commands.
"""

import random
from dataclasses import dataclass, field

STEPS = 10
BATCH = 50
PARTITIONS = ["regular", "amd", "pooled"]
# Whichever QOS preempts also has the higher priority, so that Slurm starts jobs in one order only.
QOS_PRIORITY = {"fast": 300, "std": 200, "low": 100}

POLICY = [
    # Stock Slurm lets a job wait that can never start.
    "ClusterName=c1 UserCap=cpu=12 MaxJobsPerUser=4 MaxSubmitJobsPerUser=12 Oversize=pend",
    "PoolName=shared Partition=pooled UserCap=cpu=6 MaxJobsPerUser=2 MaxSubmitJobsPerUser=8",
]
# The same, as an admin would set it by hand.
ASSOC_LIMITS = ["GrpTRES=cpu=12", "GrpJobs=4", "MaxJobs=4", "GrpSubmitJobs=12", "MaxSubmitJobs=12"]
PARTITION_QOS = {
    "regular,amd": ["MaxTRESPerUser=cpu=12", "MaxJobsPerUser=4", "MaxSubmitJobsPerUser=12"],
    "pooled": ["MaxTRESPerUser=cpu=6", "MaxJobsPerUser=2", "MaxSubmitJobsPerUser=8"],
}


@dataclass
class Command:
    words: list
    user: str = "root"
    # Whose jobs or associations it is about. What happens to erin's may differ between the twins.
    about: str = ""
    # Options of squeue. The command runs if they select some job, with the ids in place of "{jobs}".
    jobs: list = None
    # More words for stock Slurm, which set by hand what steward sets itself.
    by_hand: list = field(default_factory=list)


@dataclass
class Step:
    commands: list
    policy_lines: list


class Sequence:
    def __init__(self, seed):
        self.seed = seed
        self.dice = random.Random(seed)
        self.pick = self.dice.choice
        self.a, self.b, self.x, self.bob, self.sol = map(self.name, ["a", "b", "x", "bob", "sol"])
        self.qos = self.fast, self.std, self.low = [self.name(qos) for qos in QOS_PRIORITY]
        self.accounts = {self.bob: [self.a, self.b], self.sol: [self.a]}
        self.erin = self.name("erin") if seed % 2 else None
        if self.erin:
            self.accounts[self.erin] = [self.a, self.x]
        self.first_accounts = self.accounts
        self.exception_in = self.pick(["Pool=shared", "Cluster=c1"]) if self.erin else None
        self.only_raises = self.chance(0.5)
        self.policy_lines = []
        self.submitted = []
        self.steps = [self.make_step(number) for number in range(STEPS)]

    def name(self, word):
        return f"s{self.seed}{word}"

    def chance(self, odds):
        return self.dice.random() < odds

    def user(self):
        return self.pick([*self.accounts, self.erin or self.bob])

    def draw(self, kind):
        functions, weights = zip(*OPERATIONS[kind])
        return self.dice.choices(functions, weights)[0](self)

    def make_step(self, number):
        """Changes of the database come last, since slurmctld hears of them only a moment later."""
        if self.erin and self.chance(0.3):
            self.change_exception()
        if number == 0:
            commands = [command for _ in range(5) for command in submit(self)]
        elif site_events(self.seed).get(number) == "stop":
            commands = self.draw("database")
        else:
            commands = self.draw("jobs") + self.draw("jobs") + (self.draw("database") if self.chance(0.6) else [])
        return Step(commands, self.policy_lines)

    def change_exception(self):
        higher, lower = ([10, 12], [4]) if self.exception_in == "Pool=shared" else ([16, 20], [4, 8])
        subject = self.pick([f"UserName={self.erin}", f"UserName={self.erin}", f"AccountName={self.x}"])
        cap = self.pick(higher if self.only_raises else higher + lower)
        ends = self.policy_lines and self.chance(0.6)
        self.policy_lines = [] if ends else [f"{subject} {self.exception_in} UserCap=cpu={cap}"]


def site_events(seed):
    """What befalls the whole site, by step. It is the same for all seeds of a batch."""
    dice = random.Random(f"batch {seed // BATCH}")
    steps = dice.sample(range(1, STEPS), 6)
    return dict(zip(sorted(steps[:2]) + steps[2:], ["dump", "load", "reconfigure", "restart", "stop", "kill"]))


OPERATIONS = {"jobs": [], "database": []}


def operation(kind, weight):
    def register(function):
        OPERATIONS[kind].append((function, weight))
        return function

    return register


## Jobs


@operation("jobs", 10)
def submit(s):
    user = s.user()
    account, qos = s.pick(s.accounts[user]), s.pick([s.std, *s.qos])
    partitions = s.pick([*PARTITIONS, "pooled", "regular,amd", "pooled,regular"])
    s.submitted.append((user, [f"--account={account}", f"--qos={qos}", f"--partition={partitions}"]))
    # Without -A steward would choose an account, which stock Slurm does not. --nice orders the jobs.
    words = ["sbatch", "-o", "/dev/null", "-J", s.name(f"job{len(s.submitted)}"), f"--nice={len(s.submitted)}"]
    words += ["-A", account, "-p", partitions, "-c", s.pick("244" if user == s.erin else "2446")]
    words += [] if qos == s.std and s.chance(0.7) else [f"--qos={qos}"]
    words += s.pick([[], ["-t", "90"], ["-t", "600"]])
    words += s.pick([[], [], [], *3 * [["--array=1-3"]], ["--hold"], ["--begin=now+1day"]])
    return [Command([*words, "--wrap", "exec sleep 36000"], user, user)]


def job_filter(s):
    """A user, and options of squeue and scancel that are likely to select some of their jobs."""
    user, options = s.pick(s.submitted)
    return user, [f"--user={user}", *s.dice.sample(options[:2] if "," in options[2] else options, s.pick([0, 1, 1]))]


@operation("jobs", 3)
def cancel(s):
    user, jobs = job_filter(s)
    return [Command(["scancel", *jobs, *s.pick([[], ["--state=RUNNING"], ["--state=PENDING"]])], s.pick(["root", user]), user)]


@operation("jobs", 5)
def update(s):
    user, jobs = job_filter(s)
    change = s.pick([f"QOS={s.pick(s.qos)}", f"Account={s.pick(s.accounts[user])}", f"Partition={s.pick(PARTITIONS)}",
                     "TimeLimit=60"])
    return [Command(["scontrol", "update", "JobId={jobs}", change], s.pick(["root", user]), user, [*jobs, "--states=PENDING"])]


@operation("jobs", 2)
def requeue(s):
    """Held, since a job that is only requeued starts again by the clock."""
    user, jobs = job_filter(s)
    return [Command(["scontrol", "requeuehold", "{jobs}"], "root", user, [*jobs, "--states=RUNNING"])]


@operation("jobs", 2)
def release(s):
    return release_jobs(*job_filter(s))


def release_jobs(user, selection):
    jobs = [*selection, "--states=PENDING"]
    return [Command(["scontrol", "release", "{jobs}"], "root", user, jobs),
            Command(["scontrol", "update", "JobId={jobs}", "StartTime=now"], "root", user, jobs)]


## The database


def sacctmgr(*words, **details):
    return Command(["sacctmgr", "-i", *words], **details)


def modify_assoc(s, *settings):
    if s.chance(0.4):
        return [sacctmgr("modify", "account", s.pick([s.a, s.b]), "where", "cluster=c1", "set", *settings)]
    user = s.user()
    where = s.pick([[], [f"account={s.pick(s.accounts[user])}"]])
    return [sacctmgr("modify", "user", user, "where", "cluster=c1", *where, "set", *settings, about=user)]


@operation("database", 5)
def replace_qos_list(s):
    names = s.pick([s.qos, [s.std], [s.std, s.fast], [s.std, s.low], [s.fast]])
    return modify_assoc(s, f"qos={','.join(names)}")


@operation("database", 3)
def edit_qos_list(s):
    return modify_assoc(s, f"qos{s.pick('+-')}={s.pick([s.fast, s.low])}")


@operation("database", 1)
def set_default_qos(s):
    return modify_assoc(s, f"defaultqos={s.pick(s.qos)}")


@operation("database", 4)
def change_qos_limits(s):
    # A tighter limit on each user comes with OverPartQOS. Without it, steward would leave its own out.
    choices = ["MaxWall=120", "MaxWall=-1", "MaxTRESPerJob=cpu=4", "MaxTRESPerJob=cpu=-1", "MaxTRESPerUser=cpu=100",
               "MaxTRESPerUser=cpu=4 Flags+=OverPartQOS", "MaxTRESPerUser=cpu=-1", "MaxJobsAccruePerUser=50",
               "Flags+=DenyOnLimit"]
    # Through a limit that users share, erin's jobs would hold back the others'.
    if not s.erin:
        choices += ["GrpTRES=cpu=10", "GrpJobs=3", "MaxTRESPerAccount=cpu=8"]
    return [sacctmgr("modify", "qos", s.pick(s.qos), "set", *s.pick(choices).split())]


@operation("database", 1)
def change_preemption(s):
    # An exception on the cluster whose QOS cannot be copied would raise the cap of every sequence.
    if s.exception_in == "Cluster=c1":
        return []
    return [sacctmgr("modify", "qos", s.pick([s.fast, s.std]), "set", f"Preempt{s.pick(['', '', '-'])}={s.low}")]


@operation("database", 1)
def add_second_account(s):
    if s.b in s.accounts[s.sol]:
        return []
    s.accounts = {**s.accounts, s.sol: [s.a, s.b]}
    return [sacctmgr("add", "user", s.sol, f"account={s.b}", "cluster=c1", about=s.sol, by_hand=ASSOC_LIMITS)]


## Portals: the commands that they send, in their order


@operation("database", 1)
def coldfront_load(s):
    """The file of `coldfront slurm_dump`, with an allocation's slurm_specs and slurm_user_specs."""
    path = f"/tmp/{s.name('coldfront')}.cfg"
    lines = ["Cluster - 'c1':", "Parent - 'root'", f"Account - '{s.a}':Fairshare=100", f"Parent - '{s.a}'"]
    lines += [f"User - '{user}':Fairshare=parent:QOS='+{s.pick([s.fast, s.low])}'" for user in (s.bob, s.sol)]
    return [Command(["sh", "-c", 'printf "%s\\n" "$@" >"$0"', path, *lines]), sacctmgr("load", f"file={path}")]


@operation("database", 2)
def coldfront_check(s):
    """`coldfront slurm_check --sync` takes off a QOS that it does not know, or a member who has left."""
    if s.b not in s.accounts[s.sol]:
        user = s.user()
        return [sacctmgr("-Q", "modify", "user", "where", f"name={user}", "cluster=c1", f"account={s.a}", "set",
                         f"QOS-={s.pick([s.fast, s.low])}", about=user)]
    s.accounts = {**s.accounts, s.sol: [s.a]}
    return [sacctmgr("-Q", "modify", "user", f"User={s.sol}", "where", "Cluster=c1", "set", f"DefaultAccount={s.a}",
                     about=s.sol),
            sacctmgr("-Q", "delete", "user", "where", f"name={s.sol}", "cluster=c1", f"account={s.b}", about=s.sol)]


@operation("database", 2)
def waldur_add_member(s):
    if s.b in s.accounts[s.sol]:
        return []
    s.accounts = {**s.accounts, s.sol: [s.a, s.b]}
    return [sacctmgr("add", "user", s.sol, f"account={s.b}", f"DefaultAccount={s.a}", "Share=parent", "cluster=c1",
                     about=s.sol, by_hand=ASSOC_LIMITS)]


@operation("database", 2)
def waldur_new_period(s):
    """The limits are out of reach, since what has been used depends on the clock."""
    return [sacctmgr("modify", "account", s.b, "set", setting)
            for setting in (f"fairshare={s.pick([10, 333])}", "GrpTRESMins=cpu=900000000", "RawUsage=0")]


@operation("database", 2)
def waldur_downscale_or_restore(s):
    return [sacctmgr("modify", "account", s.b, "set", f"qos={s.pick([s.low, s.std])}")]


@operation("database", 1)
def waldur_pause_and_restore(s):
    return [sacctmgr("modify", "account", s.b, "set", f"GrpSubmitJobs={count}") for count in (0, -1)]
