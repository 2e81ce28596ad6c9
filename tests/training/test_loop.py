import atexit
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from seesay.errors import InputError, ModelError  # noqa: E402
from seesay.training.loop import Recipe, seed_everything, train  # noqa: E402
from seesay.training.processes import find_accelerator  # noqa: E402

POINTS = torch.from_numpy(np.random.default_rng(0).normal(size=(96, 4))).float()
SIDES = (POINTS[:, 0] > POINTS[:, 1]).long()
QUICK = Recipe(rate=0.05, epochs=5)


def loss(model, rows):
    return torch.nn.functional.cross_entropy(model(POINTS[rows]), SIDES[rows])


def validate(model):
    return loss(model, slice(None)).item(), (model(POINTS).argmax(1) == SIDES).float().mean().item()


def run(recipe=QUICK, *, validate=validate, dropout=0.2, parts=6, first=0, **options):
    seed_everything(first)
    layers = torch.nn.Linear(4, 8), torch.nn.Dropout(dropout), torch.nn.Linear(8, 2)
    model = torch.nn.Sequential(*layers)

    def batches(generator):
        return np.array_split(generator.permutation(len(POINTS)), parts)

    history = train(model, batches, loss, validate, recipe, **options)
    return history, torch.nn.utils.parameters_to_vector(model.parameters()).tolist()


def scripted(*scores):
    remaining = iter(scores)
    return lambda model: next(remaining)


def test_it_learns_and_the_seed_decides_the_result():
    assert run()[0][-1].accuracy > 0.9
    assert run() == run() != run(replace(QUICK, seed=1))


@pytest.mark.parametrize("optimiser", ["adam", "sgd", "adamw"])
@pytest.mark.parametrize("schedule", ["plateau", "one-cycle"])
@pytest.mark.parametrize("keep", ["best", "last"])
def test_a_killed_run_resumes_to_the_same_result(tmp_path, optimiser, schedule, keep):
    recipe = replace(QUICK, optimiser=optimiser, schedule=schedule, keep=keep, clip=0.5)

    def kill(epoch):
        if epoch.number == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(recipe, checkpoint=tmp_path / "c", report=kill)
    seen = []
    assert run(recipe, checkpoint=tmp_path / "c", report=seen.append) == run(recipe)
    assert [epoch.number for epoch in seen] == [4, 5]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"data": "other"}, "data"), ({"recipe": Recipe()}, "recipe"), ({"first": 1}, "weights")],
)
def test_another_runs_checkpoint_is_refused_and_kept(tmp_path, change, cause):
    run(checkpoint=tmp_path / "c")
    before = (tmp_path / "c").read_bytes()
    with pytest.raises(InputError, match=cause):
        run(checkpoint=tmp_path / "c", **change)
    assert (tmp_path / "c").read_bytes() == before


def test_a_file_that_is_no_checkpoint_is_refused(tmp_path):
    (tmp_path / "c").write_text("notes")
    with pytest.raises(InputError, match="not a checkpoint"):
        run(checkpoint=tmp_path / "c")


def test_the_rate_is_cut_after_two_epochs_without_a_lower_loss():
    losses = [5, 6, 4, 4, 5, 3, 3, 3, 3, 3, 1]
    history, _ = run(Recipe(), validate=scripted(*((loss, 0.5) for loss in losses)))
    assert [epoch.rate for epoch in history] == pytest.approx([1e-4] * 5 + [1e-5] * 3 + [1e-6] * 2)


def test_the_best_weights_are_those_of_the_most_accurate_epoch():
    scores = [(3, 0.1), (2, 0.9), (1, 0.5)]
    _, best = run(replace(QUICK, epochs=3), validate=scripted(*scores))
    _, last = run(replace(QUICK, epochs=3, keep="last"), validate=scripted(*scores))
    assert best == run(replace(QUICK, epochs=2, keep="last"))[1] != last


def test_the_lowest_loss_can_choose_instead():
    scores = scripted((3, 0.9), (1, 0.1), (2, 0.5))
    _, kept = run(replace(QUICK, epochs=3, keep="lowest-loss"), validate=scores)
    assert kept == run(replace(QUICK, epochs=2, keep="last"))[1]


def test_divergence_is_an_error_and_not_a_model():
    with pytest.raises(ModelError, match="diverged"):
        run(replace(QUICK, optimiser="sgd", rate=1e30))


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_reach_what_one_does_with_batches_twice_the_size(tmp_path):
    pytest.importorskip("accelerate", reason="needs the train extra")
    shared = os.environ | {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    shared |= {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1"}
    workers = [
        subprocess.Popen(
            [sys.executable, __file__, tmp_path], env=shared | {"RANK": rank, "LOCAL_RANK": rank}
        )
        for rank in "01"
    ]
    try:
        assert [worker.wait(120) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    _, alone = run(dropout=0, parts=3)
    for rank in "01":
        np.testing.assert_allclose(np.load(tmp_path / f"{rank}.npy"), alone, atol=1e-4)
        # A thread of the group that is alive at the exit aborts the process, but only now and then.
        assert "gloo" not in (tmp_path / f"{rank}.threads").read_text()


if __name__ == "__main__":  # One of those two processes. They meet through a file, not a port.
    folder, rank = Path(sys.argv[1]), int(os.environ["RANK"])

    @atexit.register
    def list_threads():
        names = [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
        (folder / f"{rank}.threads").write_text("".join(names))

    torch.distributed.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=2)
    np.save(folder / f"{rank}.npy", run(dropout=0, accelerator=find_accelerator("cpu"))[1])
