foreach name : ['inputs', 'readers', 'schedule', 'store', 'swizzle']
  test('plan_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [gen_dep, cmocka]),
    suite: 'unit')
endforeach
