if not cksim.found()
  subdir_done()
endif

witness_support = declare_dependency(
  link_with: static_library('witness_support', 'support.c',
    c_args: '-DWITNESS_PROGRAMS="@0@"'.format(meson.current_source_dir() / 'programs'),
    dependencies: [device_support, cksim_dep]),
  dependencies: [device_support, cksim_dep])

if cc.has_type('_Float16')
  # One build for each generation, and each level at least once. With no argument it does all.
  test_cases = executable('test_cases', 'test_cases.c', 'cases_host.c', dependencies: witness_support)
  foreach build : ['gfx908_O2', 'gfx90a_O1', 'gfx942_O3', 'gfx950_O3', 'gfx1100_O2', 'gfx1201_O3']
    test('witness_cases_' + build, test_cases, args: build, suite: 'kernels', timeout: 300)
  endforeach
endif

hipcc = find_program('hipcc', required: false)
foreach name : ['api', 'corrupt', 'inspect', 'program']
  test('witness_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      c_args: ['-DCKGEN_PROGRAM="@0@"'.format(ckgen.full_path()),
               '-DHIPCC="@0@"'.format(hipcc.found() ? hipcc.full_path() : ''),
               '-DSTAND_INS="@0@"'.format(sim_stand_in_folder)],
      dependencies: witness_support),
    depends: [ckgen, sim_stand_ins],
    suite: 'kernels',
    timeout: 300)
endforeach

# AITER's kernels, which the user supplies: see docs/testing.md. packages/ has the other witnesses.
outside_dep = declare_dependency(
  link_with: static_library('outside', 'aiter.c', 'product.c', dependencies: [gen_dep, cksim_dep]),
  include_directories: '.',
  dependencies: [gen_dep, cksim_dep])
executable('run_aiter', 'run_aiter.c', dependencies: outside_dep)
test('witness_outside',
  executable('test_outside', 'test_outside.c', 'alarms.c', 'attention.c', dependencies: [outside_dep, witness_support]),
  suite: 'kernels',
  timeout: 1800)
