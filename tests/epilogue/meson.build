test('epilogue_language',
  executable('test_language', 'test_language.c', dependencies: [gen_dep, cmocka]),
  suite: 'unit')

if cksim.found()
  test('epilogue_arithmetic',
    executable('test_arithmetic', 'test_arithmetic.c',
      c_args: '-DTEST_FOLDER="@0@"'.format(meson.current_source_dir()),
      dependencies: [gen_dep, cmocka]),
    env: {'CKGEN_SIM': cksim.full_path()},
    depends: cksim,
    suite: 'kernels',
    timeout: 300)
endif
