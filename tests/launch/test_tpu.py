"""launch/tpu.sh, against a fake gcloud whose workers are folders."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

LAUNCH = Path(__file__).parents[2] / "launch"
KINDS = {
    "api": {"TPU_TYPE": "v5litepod-16"},
    "host": {"TPU_TYPE": "tpu7x-standard-4t"},
    "slice": {"TPU_TYPE": "ct6e-standard-4t", "TPU_TOPOLOGY": "2x4"},
}
SOURCES = ["LICENSE", "README.md", "configs/sweeps/mine.py", "constraints.txt", "erc_jax/words.txt", "pyproject.toml"]
PRIVATE = ["chats.csv", "runs/one/model/weights", "configs/chats.csv", ".env", ".git/config", "erc_jax/cli.pyc"]
TRAIN = ("train", "onepass", "--workdir", "gs://bucket/my run")


class Tpu:
    def __init__(self, cluster, kind):
        self.cluster, checkout = cluster, cluster.folder / "my checkout"
        self.script = shutil.copytree(LAUNCH, checkout / "launch") / "tpu.sh"
        for name in SOURCES + PRIVATE:
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            (checkout / name).touch()
        self.homes = [cluster.folder / "workers" / name for name in (["t"] if kind == "host" else ["t-a", "t-b"])]
        for home in self.homes:
            home.mkdir(parents=True)
        cluster.env |= {"TPU_PROJECT": "p", "TPU_ZONE": "us-east5-b", "TPU_NAME": "t"} | KINDS[kind]

    def __call__(self, *arguments, **options):
        return self.cluster.run(self.script, *arguments, **options)


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_shellcheck_finds_nothing():
    scripts = ["launch/tpu.sh", "launch/tpu/worker.sh", "launch/gpu.sbatch"]
    command = ["shellcheck", "--external-sources", "--check-sourced", *scripts]
    result = subprocess.run(command, cwd=LAUNCH.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_every_worker_gets_the_source_alone_and_the_arguments_as_typed(cluster, kind):
    tpu = Tpu(cluster, kind)
    tpu("install")
    assert [files(home / "erc-jax/source") for home in tpu.homes] == [SOURCES] * len(tpu.homes)
    assert [call[-1] for call in cluster.calls("uv") if call[0] == "pip"] == ["./source[tpu]"] * len(tpu.homes)
    pythons = {call[call.index("--python") + 1] for call in cluster.calls("uv") if call[0] == "venv"}
    assert pythons == {(LAUNCH.parent / ".python-version").read_text().strip()}

    tpu("run", *TRAIN, *cluster.awkward)
    assert tpu("log").count("Training.") == len(tpu.homes)
    hosts = "hosts=" if kind == "host" else "hosts=auto"
    expected = [[hosts, str(home / "erc-jax/files"), *TRAIN, *cluster.awkward] for home in tpu.homes]
    assert sorted(cluster.calls("erc")) == expected


@pytest.mark.parametrize("kind", ["api", "slice"])
def test_a_run_goes_on_alone_until_it_is_stopped(cluster, kind):
    tpu = Tpu(cluster, kind)
    assert "Run install first" in tpu("run", *TRAIN, status=1)
    tpu("install")
    cluster.hold()
    tpu("run", *TRAIN)
    cluster.await_runs(2)
    assert "still going" in tpu("run", *TRAIN, status=1) and "still going" in tpu("install", status=1)

    tpu("stop")
    assert len(cluster.calls("saved")) == 2 and tpu("log", status=143).count("Saved.") == 2
    cluster.release()
    tpu("run", "wrong")
    assert "Saved." not in tpu("log", status=1)


def test_copy_takes_any_names(cluster):
    tpu = Tpu(cluster, "slice")
    names = ["-a: it's $(mkdir pwned).csv", "corpora/my corpus/train.csv"]
    (cluster.folder / "corpora/my corpus").mkdir(parents=True)
    for name in names:
        (cluster.folder / name).write_text(name)
    tpu("copy", names[0], f"{cluster.folder}/corpora/")
    for home in tpu.homes:
        assert [(home / "erc-jax/files" / name).read_text() for name in files(home / "erc-jax/files")] == names


IMAGE = "--image-project=ubuntu-os-accelerator-images --maintenance-policy=TERMINATE --scopes=cloud-platform"
LIFE = {
    "api": [
        "tpus tpu-vm create t --accelerator-type=v5litepod-16 --version=v2-alpha-tpuv5-lite --zone=us-east5-b",
        "tpus tpu-vm delete t --quiet --zone=us-east5-b",
    ],
    "host": [
        f"instances create t --machine-type=tpu7x-standard-4t --image-family=ubuntu-accel-2404-amd64-tpu-tpu7x {IMAGE}",
        "ssh t --zone=us-east5-b",
        "instances delete t --quiet --zone=us-east5-b",
    ],
    "slice": [
        f"instance-templates create t --image-family=ubuntu-accel-2204-amd64-tpu-v5e-v5p-v6e {IMAGE}",
        "resource-policies create workload-policy t --accelerator-topology=2x4 --region=us-east5",
        "instance-groups managed create t --size=2 --workload-policy=projects/p/regions/us-east5/resourcePolicies/t",
        "instance-groups managed wait-until t --stable",
        "instance-groups managed list-instances t",
        "ssh t-a",
        "ssh t-b",
        "instance-groups managed delete t --quiet --zone=us-east5-b",
        "instance-templates delete t --quiet",
        "resource-policies delete t --quiet --region=us-east5",
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_created_is_deleted(cluster, kind):
    tpu = Tpu(cluster, kind)
    tpu("create", "--description=it's mine")
    tpu("delete", "--quiet")
    calls = cluster.calls("gcloud")
    assert "--description=it's mine" in calls[0]
    for call, expected in zip(calls, LIFE[kind], strict=True):
        assert [word for word in call if word[0] != "-"] == ["compute", *expected.split(" --")[0].split()]
        assert {*expected.split(), "--project=p"} <= set(call)


def test_failures_are_not_lost(cluster):
    tpu = Tpu(cluster, "slice")
    tpu("install", status=1, FAKE_FAILS="scp")
    tpu("install", status=1, FAKE_FAILS="ssh t-a")
    tpu("delete", status=1, FAKE_FAILS="managed delete")
    assert [call[1] for call in cluster.calls("gcloud")[-2:]] == ["instance-templates", "resource-policies"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_dry_run_prints_the_commands_and_calls_nothing(cluster, kind):
    tpu = Tpu(cluster, kind)
    printed = {action: tpu("--dry-run", action) for action in ("create", "install", "log", "stop", "delete")}
    assert all("gcloud compute" in text for text in printed.values())
    words = shlex.split(tpu("--dry-run", "run", *TRAIN, *cluster.awkward))
    [line] = [word.removeprefix("--command=") for word in words if word.startswith("--command=")]
    assert shlex.split(line)[-len(cluster.awkward) :] == list(cluster.awkward)
    assert cluster.calls() == []


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["run", "train", "onepass", "--workdir", "runs/a"], {}, "Add --workdir gs://"),
        (["copy", "nothing.csv"], {}, "nothing.csv does not exist"),
        (["install", "--dry-run"], {}, "--dry-run goes before it"),
        (["create"], {"TPU_ZONE": ""}, "Set TPU_ZONE"),
        (["create"], {"TPU_TYPE": "v5e-8"}, "such as v5litepod-8"),
        (["create"], {"TPU_TYPE": "v6e-8"}, "TPU_TOPOLOGY is for machine types"),
        (["create"], {"TPU_TOPOLOGY": "2x2"}, "not two or more whole hosts"),
        (["create"], {"TPU_TOPOLOGY": "a[$(mkdir pwned)]"}, "Write it as 4x4"),
    ],
)
def test_a_mistake_is_refused_before_any_call(cluster, arguments, env, message):
    assert message in Tpu(cluster, "slice")(*arguments, status=1, **env)
    assert cluster.calls() == []
