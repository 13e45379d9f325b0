if get_option('b_sanitize') == 'thread'
  libuv = declare_dependency(sources: files('../test/support/visible_close.c'), dependencies: libuv)
endif

subdir('common')
subdir('pmixrun')
subdir('pmixctl')
