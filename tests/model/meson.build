test('model', executable('test_model', 'test_model.c', dependencies: [gen_dep, cmocka]),
  suite: 'unit')

test('model_fitter', find_program('test_fitter.py'),
  args: '-v',
  env: {'CKFIT': ckfit.full_path()} + (cksim.found() ? {'CKGEN_SIM': cksim.full_path()} : {}),
  depends: [ckfit] + (cksim.found() ? [cksim] : []),
  suite: 'output',
  timeout: 120)
benchmark('model', ckfit, args: ['score', meson.project_source_root() / 'fitter'])
