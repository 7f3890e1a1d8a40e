if cksim.found()
  test('formats', find_program('test_formats.py'),
    args: [ckgen, '-v'],
    depends: cksim,
    suite: 'kernels',
    timeout: 120)
endif
