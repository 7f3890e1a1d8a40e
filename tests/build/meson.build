test('build',
  executable('test_build', 'test_build.c', dependencies: runtime_fixture),
  depends: mock_drivers,
  suite: 'kernels',
  timeout: 300)
