benchmark('compile', executable('bench_compile', 'bench_compile.c', dependencies: gen_dep),
  args: files('../../configs/llama.ini'),
  timeout: 600)
benchmark('launch',
  executable('bench_launch', 'bench_launch.c', c_args: mock_paths, dependencies: gen_dep),
  args: files('../../configs/llama.ini'),
  depends: mock_drivers)
benchmark('generate', executable('bench_generate', 'bench_generate.c', dependencies: gen_dep),
  args: [ckgen, files('../../configs/llama.ini')],
  timeout: 600)
if cksim.found()
  benchmark('simulator', executable('bench_simulator', 'bench_simulator.c', dependencies: gen_dep),
    args: files('simulator.ini'),
    env: {'CKGEN_SIM': cksim.full_path()},
    depends: cksim,
    timeout: 300)
endif
