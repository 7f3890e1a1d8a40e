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
benchmark('spills', find_program('bench_spills.py'),
  args: [meson.current_build_dir() / 'spills', '--ckgen', ckgen, '--seconds', '300'],
  timeout: 900)
benchmark('size', find_program('bench_size.py'), args: ckgen, timeout: 600)
if cksim.found()
  bench_loops = executable('bench_loops', 'bench_loops.c', dependencies: gen_dep)
  foreach type : ['bf16', 'fp8']
    benchmark('loops_' + type, bench_loops,
      args: files('loops_@0@.ini'.format(type)),
      env: {'CKGEN_SIM': cksim.full_path()},
      depends: cksim,
      timeout: 600)
  endforeach
  benchmark('decode', executable('bench_decode', 'bench_decode.c', dependencies: gen_dep),
    args: files('decode.ini'),
    env: {'CKGEN_SIM': cksim.full_path()},
    depends: cksim,
    timeout: 600)
  # Each is a config, and further flags.
  odd_n = []
  foreach m : ['1', '16', '128', '1024', '4096']
    odd_n += ['--shape', m + 'x32000x4096', '--shape', m + 'x32001x4096']
  endforeach
  foreach name, run : {
    'subnormals': ['subnormals.ini', []],
    'reductions': ['reductions.ini', []],
    'cliffs': ['cliffs.ini', odd_n],
    'cliffs_offset': ['cliffs.ini', odd_n + ['--with', 'a.offset=4']],
  }
    benchmark(name, ckgen,
      args: ['bench', files(run[0]), '--device=sim'] + run[1],
      env: {'CKGEN_SIM': cksim.full_path()},
      depends: cksim,
      timeout: 600)
  endforeach
  benchmark('simulator', executable('bench_simulator', 'bench_simulator.c', dependencies: gen_dep),
    args: files('simulator.ini'),
    env: {'CKGEN_SIM': cksim.full_path()},
    depends: cksim,
    timeout: 300)
  # Run by hand, on a checkout of AITER: see docs/performance.md.
  executable('bench_aiter', 'bench_aiter.c', 'rivals.c', 'timings.c',
    c_args: '-DCKGEN_PROGRAM="@0@"'.format(ckgen.full_path()),
    dependencies: outside_dep)
  subdir('timing')
endif
