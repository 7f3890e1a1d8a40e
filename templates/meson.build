# The templates that are built into the program.
template_names = [
  'host/notice.tpl',
]
template_files = files(template_names)
templates_root = meson.current_source_dir()
