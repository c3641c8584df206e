# Installed tools. They may need nothing but the library and hwloc.
subdir('info')
