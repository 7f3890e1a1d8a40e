embed = executable('embed', 'embed.c', native: true)
gen_sources += custom_target('builtin_templates',
  input: template_files,
  output: 'builtin_templates.c',
  command: [embed, '@OUTPUT@', templates_root, template_names])

gen_sources += files('kernel.c', 'templates.c')
gen_sources += files('host.c', 'ledger.c', 'library.c', 'literal.c', 'manifest.c', 'output.c')
