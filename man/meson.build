doxygen = find_program('doxygen', required: get_option('man3'))
if not doxygen.found()
  subdir_done()
endif

doxyfile = configure_file(input: 'Doxyfile.in', output: 'Doxyfile', configuration: {
  'version': meson.project_version(),
  'source': meson.project_source_root(),
  'output': meson.current_build_dir(),
})
# Doxygen would keep the pages and links of an earlier run.
man3 = custom_target('man3',
  input: doxyfile,
  output: 'man3',
  command: ['sh', '-c', 'rm -rf "$0" && "$1" "$2"', '@OUTPUT@', doxygen, '@INPUT@'],
  depend_files: [documented_headers, 'layout.xml'],
  install: true,
  install_dir: get_option('mandir'),
)
