# SPDX-License-Identifier: GPL-2.0-or-later
libread_a_SOURCES += libread/firmware/address_list.c libread/firmware/address_list.h
libread_a_SOURCES += libread/firmware/firmware.c libread/firmware/firmware.h
libread_a_SOURCES += libread/firmware/gmon.c libread/firmware/gmon.h
libread_a_SOURCES += libread/firmware/gmon_bins.c libread/firmware/gmon_bins.h
libread_a_SOURCES += libread/firmware/gmon_file.c libread/firmware/gmon_file.h
libread_a_SOURCES += libread/firmware/gmon_fit.c libread/firmware/gmon_fit.h
libread_a_SOURCES += libread/firmware/gmon_x86_64.c libread/firmware/gmon_x86_64.h
libread_a_SOURCES += libread/firmware/list_heading.c libread/firmware/list_heading.h
libread_a_SOURCES += libread/firmware/list_keys.c libread/firmware/list_keys.h
libread_a_SOURCES += libread/firmware/list_layout.c libread/firmware/list_layout.h
libread_a_SOURCES += libread/firmware/pc_samples.h
libread_a_SOURCES += libread/firmware/text_table.c libread/firmware/text_table.h
libread_a_SOURCES += libread/firmware/typed_number.c libread/firmware/typed_number.h
