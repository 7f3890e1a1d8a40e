
foreach name : ['errors', 'matrix', 'names', 'spellings']
  test('config_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    suite: 'unit')
endforeach
