lib_sources += files(
  'arena.c', 'argv.c', 'buffer.c', 'compare.c', 'compress.c', 'decode.c', 'encode.c', 'hardware.c', 'hwloc.c', 'info.c', 'info_array.c',
  'info_list.c', 'item.c', 'names.c', 'old_names.c', 'print.c', 'proc.c', 'proc_ranges.c', 'size.c', 'structs.c', 'support.c', 'table.c',
  'value.c',
)
lib_sources += custom_target(
  input: named_headers,
  output: 'name_tables.h',
  command: [find_program('names.py'), '@INPUT@', '@OUTPUT@'],
)
