if not cksim.found()
  subdir_done()
endif

sim_snippets = declare_dependency(
  link_with: static_library('sim_snippets', 'product.c', 'snippet.c', dependencies: witness_support),
  dependencies: witness_support)

foreach name : ['checks', 'matrix', 'memory', 'rdna', 'rdna_checks', 'rdna_planted', 'streams',
                'tickets', 'timing', 'wmma', 'workgroups']
  test('sim_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      c_args: ['-DTICKETS_SOURCE="@0@"'.format(meson.current_source_dir() / 'tickets.hip'),
               '-DWMMA_SOURCE="@0@"'.format(meson.current_source_dir() / 'wmma.hip')],
      dependencies: sim_snippets),
    suite: 'unit',
    timeout: 120)
endforeach

foreach name : ['figures', 'planted']
  test('sim_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      c_args: ['-DCKGEN_PROGRAM="@0@"'.format(ckgen.full_path()),
               '-DPLANTER="@0@"'.format(meson.current_source_dir() / 'clang-planter.sh')],
      dependencies: sim_snippets),
    depends: ckgen,
    suite: 'kernels',
    timeout: 300)
endforeach

test('sim_fp8_sums', ckgen,
  args: ['verify', files('fp8_sums.ini'), '--plain', '--device', 'sim',
         '--shape', '128x128x32', '--shape', '64x64x512', '--shape', '64x64x16384'],
  env: {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'},
  depends: cksim,
  suite: 'kernels',
  timeout: 300)
