gen_sources += files('child.c', 'examine.c', 'examine_layer.c', 'figures.c', 'journal.c', 'message.c', 'pool.c',
  'units.c', 'worker.c')
gen_sources += files('baseline.c', 'merge.c', 'report.c', 'report_html.c', 'report_json.c',
  'report_junit.c')
