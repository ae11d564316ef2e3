from pathlib import Path

import pytest
import yaml
from kubernetes_validate import ValidationError, validate

JOB = Path(__file__).parents[2] / "deploy/kubernetes-job.yaml"
# The first in which a Job's podFailurePolicy is stable.
KUBERNETES = "1.31"


def test_the_job_fits_the_schema():
    assert validate(yaml.safe_load(JOB.read_text()), KUBERNETES, strict=True) == KUBERNETES


@pytest.mark.parametrize(
    ("right", "wrong"), [("secretKeyRef", "secretKeyref"), ("parallelism: 4", "parallelism: four")]
)
def test_the_schema_catches_a_mistake(right, wrong):
    with pytest.raises(ValidationError):
        validate(yaml.safe_load(JOB.read_text().replace(right, wrong)), KUBERNETES, strict=True)


def test_a_pod_has_shared_memory_for_its_data_loaders():
    pod = yaml.safe_load(JOB.read_text())["spec"]["template"]["spec"]
    [container] = pod["containers"]
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    assert volumes[mounts["/dev/shm"]]["emptyDir"] == {"medium": "Memory", "sizeLimit": "2Gi"}


def test_a_pod_asks_for_a_gpu_and_fails_without_one(lrsearch_command):
    [container] = yaml.safe_load(JOB.read_text())["spec"]["template"]["spec"]["containers"]
    assert container["resources"]["limits"]["nvidia.com/gpu"] == "1"
    program, *arguments = container["command"]
    assert program == "lrsearch"
    assert "no cuda device" in lrsearch_command(*arguments, env={"CUDA_VISIBLE_DEVICES": ""}).wait(1).stderr
