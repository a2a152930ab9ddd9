# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/maps/address_space.c libcollect/maps/address_space.h
libcollect_a_SOURCES += libcollect/maps/copied_code.c libcollect/maps/copied_code.h
libcollect_a_SOURCES += libcollect/maps/data_space.c libcollect/maps/data_space.h
libcollect_a_SOURCES += libcollect/maps/file_content.c libcollect/maps/file_content.h
libcollect_a_SOURCES += libcollect/maps/files.c libcollect/maps/files.h
libcollect_a_SOURCES += libcollect/maps/find_file.c libcollect/maps/find_file.h
libcollect_a_SOURCES += libcollect/maps/images.c libcollect/maps/images.h
libcollect_a_SOURCES += libcollect/maps/kernel_code.c libcollect/maps/kernel_code.h
libcollect_a_SOURCES += libcollect/maps/mapped_file.c libcollect/maps/mapped_file.h
libcollect_a_SOURCES += libcollect/maps/maps.c libcollect/maps/maps.h
libcollect_a_SOURCES += libcollect/maps/name_sources.c libcollect/maps/name_sources.h
libcollect_a_SOURCES += libcollect/maps/packed_symbols.c libcollect/maps/packed_symbols.h
libcollect_a_SOURCES += libcollect/maps/proc_scan.c libcollect/maps/proc_scan.h
libcollect_a_SOURCES += libcollect/maps/processes.c libcollect/maps/processes.h
libcollect_a_SOURCES += libcollect/maps/remote_file.c libcollect/maps/remote_file.h
libcollect_a_SOURCES += libcollect/maps/sample_mappings.c libcollect/maps/sample_mappings.h
libcollect_a_SOURCES += libcollect/maps/vdso.c libcollect/maps/vdso.h
