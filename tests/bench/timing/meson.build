# Both reach into the timing model, so they are linked with cksim's objects. See docs/testing.md.
bench_timing = executable('bench_timing',
  'accuracy.c', 'bench_timing.c', 'constants.c', 'fit.c', 'profiles.c', 'rows.c',
  objects: cksim.extract_all_objects(recursive: false),
  include_directories: sim_includes,
  dependencies: [gen_dep, libm, libdl, threads])
bench_records = executable('bench_records', 'bench_records.c', 'records.c',
  c_args: ['-DCKGEN_PROGRAM="@0@"'.format(ckgen.full_path()),
           '-DCKSIM_LIBRARY="@0@"'.format(cksim.full_path())],
  link_depends: cksim,
  objects: cksim.extract_objects(
    'core/arch.c', 'timing/cu.c', 'timing/estimate.c', 'timing/fitted.c', 'timing/model.c', 'timing/steps.c'),
  include_directories: sim_includes,
  dependencies: [gen_dep, libm])
test('timing_fitter',
  executable('test_timing_fitter', 'test_fitter.c',
    c_args: ['-DBENCH_TIMING="@0@"'.format(bench_timing.full_path()),
             '-DBENCH_RECORDS="@0@"'.format(bench_records.full_path())],
    dependencies: sim_snippets),
  depends: [bench_timing, bench_records],
  suite: 'kernels',
  timeout: 120)
