foreach name : ['choices', 'library', 'tuning']
  test('search_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [gen_dep, cmocka]),
    suite: 'unit')
endforeach
