"""Stages that share a process."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")
from accentor.training.stages import open_stages  # noqa: E402


def draw(out, name):
    return [time.sleep(0.02) or torch.rand(1).item() for _ in range(10)]


def test_with_one_job_no_stage_takes_anothers_random_numbers(tmp_path):
    with open_stages(tmp_path, 1) as stages, ThreadPoolExecutor(1) as thread:
        alone = stages.run("Alone", draw, "alone")
        pooled = thread.submit(stages.run, "In the pool", draw, "pooled")
        assert stages.run_here("Here", draw, "here") == pooled.result() == alone
