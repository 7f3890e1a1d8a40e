foreach name : ['choices', 'coverage', 'library', 'tuning']
  test('search_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [gen_dep, cmocka]),
    timeout: 120,
    suite: 'unit')
endforeach
