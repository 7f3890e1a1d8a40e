embed = executable('embed', 'embed.c', native: true)
gen_sources += custom_target('builtin_templates',
  input: template_files,
  output: 'builtin_templates.c',
  command: [embed, '@OUTPUT@', 'emit/templates.h', 'emit_builtin_templates', 'templates/',
            '@INPUT@'])
gen_sources += custom_target('runtime_files',
  input: [licence, ckrt_public_headers, ckrt_private_headers, ckrt_sources],
  output: 'runtime_files.c',
  command: [embed, '@OUTPUT@', 'emit/vendor.h', 'emit_runtime_files', '/', '@INPUT@'])

gen_sources += files('kernel.c', 'templates.c')
gen_sources += files('helper.c', 'host.c', 'host_table.c', 'ledger.c', 'library.c', 'literal.c', 'manifest.c', 'output.c')
gen_sources += files('claims.c', 'depfile.c', 'kinds.c', 'staging.c', 'vendor.c')
gen_sources += files('kernel_inputs.c', 'kernel_multiply.c', 'kernel_problem.c', 'kernel_store.c',
  'kernel_values.c', 'numbers.c')
gen_sources += files('epilogue.c', 'page.c', 'plan_page.c')
