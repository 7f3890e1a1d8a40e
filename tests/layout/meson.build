test('layout',
  executable('test_layout', 'test_layout.c', dependencies: [gen_dep, cmocka]),
  suite: 'unit')
