foreach name : ['reference', 'trial']
  test('verify_' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      c_args: mock_gpu_path,
      dependencies: device_support),
    depends: mock_gpu,
    suite: 'unit',
    timeout: 120)
endforeach
