# Benchmarks. Pass `required: bench_option` to each dependency.
