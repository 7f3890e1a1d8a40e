foreach name : ['library', 'tuning']
  test('plan_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [gen_dep, cmocka]),
    suite: 'unit')
endforeach

test('plan_problem',
  executable('test_problem', 'test_problem.c', dependencies: [gen_dep, cmocka]),
  suite: 'unit')
