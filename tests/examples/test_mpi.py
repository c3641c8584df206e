"""Runs examples/mpi on local ranks, and checks that each pool stays inside its rank's CPUs."""

import os
import re

from harness import WORKER_COUNTS, ExampleTest, environment, program, without_leak_check

LOCAL_ONLY = {
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def cpu_sets(prefix: str, output: str) -> list[set[int]]:
    rows = re.findall(f"^{prefix} on CPUs (.*)$", output, re.MULTILINE)
    return [{int(cpu) for cpu in row.split()} for row in rows]


class Mpi(ExampleTest):
    def test_pools_stay_inside_their_ranks(self) -> None:
        launch = ["mpirun", "--host", "localhost:2", "-np", "2", "--oversubscribe"]
        launch += ["--map-by", "hwthread", "--bind-to", "hwthread:overload-allowed"]
        for workers in (None, *WORKER_COUNTS):
            # Open MPI never frees much of what it allocates.
            env = without_leak_check(environment(workers, **LOCAL_ONLY))
            output, _ = self.run_program([*launch, program()], env)
            self.assertIn("78498 primes below 1000000\n", output)
            bindings = [cpu_sets(f"rank {rank} is bound", output)[0] for rank in (0, 1)]
            for rank, bound in enumerate(bindings):
                self.assertEqual(len(bound), 1, output)
                placed = cpu_sets(f"rank {rank} has a worker", output)
                self.assertEqual(placed, [bound] * (workers or 1), output)
            if len(os.sched_getaffinity(0)) > 1:
                self.assertNotEqual(bindings[0], bindings[1], output)
