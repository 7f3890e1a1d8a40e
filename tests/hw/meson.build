test('instructions',
  executable('test_instructions', 'test_instructions.c', dependencies: [gen_dep, cmocka]),
  args: [meson.project_source_root() / '../shared/layouts'],
  suite: 'unit')
