# get_option('platform') is 'linux' or 'posix'. (Meson reserves the name `backend`.)
library_sources += files()
