model = custom_target('model',
  input: 'model.ini',
  output: ['model.c', 'model.h'],
  command: [ckgen, '@INPUT@', '-o', '@OUTDIR@'])
test('runtime_generated',
  executable('test_generated', 'test_generated.c', model, dependencies: [runtime_fixture, cksim_dep]),
  env: {'CKSIM_ARCH': 'gfx942', 'CKSIM_CUS': '4', 'CKSIM_CHECKS': 'all'},
  suite: 'kernels',
  timeout: 300)
