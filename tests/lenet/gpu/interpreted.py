"""As a script under TRITON_INTERPRET=1, print the GPU kernels' summed errors, computed on a CPU."""

import sys
from dataclasses import replace
from functools import partial

from lrsearch_lenet.gpu import engine
from tests.lenet.fused.parity import errors, task_named, trained, well_posed_rows

if __name__ == "__main__":
    name = sys.argv[1]
    engine._SCORED_AT_ONCE = 64  # The same tiles. The interpreter would work through 512 places for 7 images.
    task = replace(task_named(name), fused=partial(engine.FusedLenetPack, classic=name == "lenet_classic"))
    print(sum(errors(task, trained(name), well_posed_rows(name)[:7]).values()))
