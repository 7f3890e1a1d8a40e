heard = declare_dependency(include_directories: '.', dependencies: device_support)

foreach name : ['containers', 'diag', 'files', 'json', 'words']
  test('base_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: heard),
    suite: 'unit')
endforeach
