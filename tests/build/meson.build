test('build',
  executable('test_build', 'test_build.c', dependencies: runtime_fixture),
  depends: mock_drivers,
  suite: 'kernels',
  timeout: 300)
test('build_machine_code',
  executable('test_machine_code', 'test_machine_code.c', dependencies: runtime_fixture),
  suite: 'kernels',
  timeout: 120)
