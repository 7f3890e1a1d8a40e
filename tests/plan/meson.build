foreach name : ['choices', 'library', 'problem', 'schedule', 'swizzle', 'tuning']
  test('plan_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [gen_dep, cmocka]),
    suite: 'unit')
endforeach
