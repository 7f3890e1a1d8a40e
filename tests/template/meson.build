test('template', executable('test_template', 'test_template.c', dependencies: heard), suite: 'unit')
