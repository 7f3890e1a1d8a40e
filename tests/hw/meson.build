test('instructions',
  executable('test_instructions', 'test_instructions.c', dependencies: [gen_dep, cmocka]),
  suite: 'unit')
